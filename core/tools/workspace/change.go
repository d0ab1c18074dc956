package workspace

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
)

// maxEdited is the most bytes of a file, before and after, in which text is replaced.
const maxEdited = 16 << 20

type changeArgs struct {
	Op, Path, To, Old, Key string
	Text                   *string
	All                    bool
}

// editor changes a folder within a quota. A change that fails leaves the files as they were.
type editor struct {
	*folder
	quota config.Quota
}

func (e entry) change(ctx context.Context, f *folder, a changeArgs) (string, error) {
	name, err := local(a.Path)
	switch {
	case err != nil:
		return "", err
	case name == ".":
		return "", invalid("path must name something inside the workspace.")
	case a.Text == nil && slices.Contains([]string{"write", "append", "replace"}, a.Op):
		return "", invalid(a.Op + " needs text.")
	}
	f.changing.Lock()
	defer f.changing.Unlock()
	ed, result := editor{f, e.cfg.Workspace.Quota}, ""
	switch a.Op {
	case "write":
		err = ed.write(name, *a.Text)
	case "append":
		err = ed.append(name, *a.Text)
	case "replace":
		result, err = ed.replace(name, a.Old, *a.Text, a.All)
	case "import":
		err = ed.bring(ctx, name, a.Key)
	case "delete":
		err = ed.delete(name)
	case "mkdir":
		err = ed.mkdir(name)
	case "rmdir":
		err = ed.rmdir(name, a.All)
	default:
		err = ed.transfer(ctx, name, a)
	}
	return result, classify(a.Path, err)
}

// prepare makes room and parents for a file that will have size(its present size) bytes. It returns the file's mode.
func (ed editor) prepare(name string, size func(old int64) int64) (fs.FileMode, error) {
	mode, more := fs.FileMode(fileMode), usage{size(0), 1}
	switch info, err := ed.Lstat(name); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return 0, err
	case !info.Mode().IsRegular():
		return 0, notA("file", name, info)
	default:
		mode, more = info.Mode().Perm(), usage{size(info.Size()) - info.Size(), 0}
	}
	return mode, ed.makeWay(name, more)
}

func (ed editor) makeWay(name string, more usage) error {
	if err := ed.admit(name, more, ed.quota); err != nil {
		return err
	}
	return ed.MkdirAll(filepath.Dir(name), dirMode)
}

func (ed editor) write(name, text string) error {
	mode, err := ed.prepare(name, func(int64) int64 { return int64(len(text)) })
	if err != nil {
		return err
	}
	return ed.publish(name, func(draft string) error { return ed.create(draft, mode, strings.NewReader(text)) })
}

// publish has something built under another name and then renames it, so that a crash never leaves half of it.
func (ed editor) publish(name string, build func(draft string) error) error {
	draft := filepath.Join(filepath.Dir(name), ".draft-"+rand.Text())
	err := build(draft)
	if err == nil {
		err = ed.Rename(draft, name)
	}
	if err != nil {
		_ = removeAll(ed.Root, draft)
	}
	return err
}

func (ed editor) create(name string, mode fs.FileMode, content io.Reader) error {
	file, err := ed.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Sync(), file.Close())
}

func (ed editor) append(name, text string) error {
	if _, err := ed.prepare(name, func(old int64) int64 { return old + int64(len(text)) }); err != nil {
		return err
	}
	file, info, err := ed.openFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return err
	}
	if _, err = file.WriteString(text); err != nil {
		_ = file.Truncate(info.Size())
	}
	return cmp.Or(err, file.Sync(), file.Close())
}

func (ed editor) replace(name, old, text string, all bool) (string, error) {
	if old == "" {
		return "", invalid("replace needs old.")
	}
	file, _, err := ed.openFile(name, os.O_RDONLY)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.LimitReader(file, maxEdited+1))
	if err := cmp.Or(err, file.Close()); err != nil {
		return "", err
	}
	content := string(data)
	n := strings.Count(content, old)
	switch {
	case len(content) > maxEdited, int64(n)*int64(len(text)-len(old)) > int64(maxEdited-len(content)):
		return "", tools.Fail("too_large", fmt.Sprintf("replace works on files of up to %d MB.", maxEdited>>20))
	case n == 0:
		return "", tools.Fail("no_match", name+" does not have that text. It must match exactly, spaces included.")
	case n > 1 && !all:
		return "", tools.Fail("many_matches", fmt.Sprintf("%s has that text %d times: give more of it, or set all.", name, n))
	}
	return fmt.Sprintf(`{"ok":true,"replaced":%d}`, n), ed.write(name, strings.ReplaceAll(content, old, text))
}

func (ed editor) delete(name string) error {
	if info, err := ed.Lstat(name); err == nil && info.IsDir() {
		return tools.Fail("wrong_type", name+" is a folder: use rmdir.")
	}
	return ed.Remove(name)
}

func (ed editor) mkdir(name string) error {
	if info, err := ed.Stat(name); err == nil && info.IsDir() {
		return nil
	}
	if err := ed.makeWay(name, usage{files: 1}); err != nil {
		return err
	}
	return ed.Mkdir(name, dirMode)
}

func (ed editor) rmdir(name string, all bool) error {
	switch info, err := ed.Lstat(name); {
	case err != nil:
		return err
	case !info.IsDir():
		return notA("folder", name, info)
	case all:
		return removeAll(ed.Root, name)
	}
	err := ed.Remove(name)
	if errors.Is(err, fs.ErrExist) {
		return tools.Fail("not_empty", name+" is not empty: set all to remove what it holds too.")
	}
	return err
}

// transfer copies or moves a file or a folder to a path that is free.
func (ed editor) transfer(ctx context.Context, from string, a changeArgs) error {
	to, err := local(a.To)
	switch {
	case err != nil:
		return err
	case to == ".":
		return invalid(a.Op + " needs to: the new path, with its name.")
	case slices.Contains(parentsOf(to), from):
		return invalid("to cannot be inside path.")
	}
	if _, err := ed.Lstat(from); err != nil {
		return err
	}
	if _, err := ed.Lstat(to); err == nil {
		return tools.Fail("exists", to+" exists already: remove it first, or choose another path.")
	}
	var more usage
	if a.Op == "copy" {
		more, err = measure(ed.Root, from, ed.quota)
		if err != nil {
			return err
		}
	}
	if err := ed.makeWay(to, more); err != nil {
		return classify(a.To, err)
	}
	if a.Op == "move" {
		return ed.Rename(from, to)
	}
	return ed.publish(to, func(draft string) error { return ed.copy(ctx, from, draft) })
}

func (ed editor) copy(ctx context.Context, from, to string) error {
	var copied usage // A command, or a link that leads back in, may make the source grow meanwhile.
	return walk(ed.Root, from, func(source string, info fs.FileInfo) error {
		copied.files++
		if info.Mode().IsRegular() {
			copied.bytes += info.Size()
		}
		if err := cmp.Or(context.Cause(ctx), copied.within(ed.quota)); err != nil {
			return err
		}
		target := to + strings.TrimPrefix(source, from)
		switch info.Mode().Type() {
		case fs.ModeDir:
			return ed.Mkdir(target, dirMode)
		case fs.ModeSymlink:
			link, err := ed.Readlink(source)
			if err != nil {
				return err
			}
			return ed.Symlink(link, target)
		}
		file, _, err := ed.openFile(source, os.O_RDONLY)
		if err != nil {
			return err
		}
		defer file.Close()
		return ed.create(target, info.Mode().Perm(), io.LimitReader(file, info.Size()))
	})
}
