//go:build unix

package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/console"
	"github.com/spool-bot/spool/internal/store/bolt"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// storeFile returns a store's bytes, after any change to its buckets.
func storeFile(t *testing.T, change func(*bbolt.Tx) error) string {
	path := filepath.Join(t.TempDir(), storeName)
	st, err := bolt.Open(path)
	must(t, err)
	must(t, st.State().Put(t.Context(), "note", strings.Repeat("kept", 5000), 0), st.Close())
	db, err := bbolt.Open(path, 0o600, nil)
	must(t, err)
	if change != nil {
		must(t, db.Update(change))
	}
	var data strings.Builder // The pages in use are far fewer than the file's.
	must(t, db.View(func(tx *bbolt.Tx) error {
		_, err := tx.WriteTo(&data)
		return err
	}), db.Close())
	return data.String()
}

// tree describes each file and link under a folder.
func tree(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		name := strings.TrimPrefix(path, dir)
		if target, notLink := os.Readlink(path); notLink == nil {
			files[name] = "-> " + target
		} else if err == nil && info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			files[name] = fmt.Sprint(info.Mode(), " ", string(data))
		} else if err == nil && info.IsDir() {
			files[name] = "folder"
		}
		return err
	}))
	return files
}

func restore(t *testing.T, archive []byte, dir string) (aside string, err error) {
	_, aside, err = Restore(t.Context(), bytes.NewReader(archive), Target{DataDir: dir, Replace: true, Prepare: func(string) error { return nil }})
	return aside, err
}

// occupied returns a data folder whose store is past reading.
func occupied(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/"+storeName, []byte("ruined"), 0o600), os.MkdirAll(dir+"/workspaces/old", 0o700))
	return dir
}

func TestABackupComesBackAndTheOldDataIsSetAside(t *testing.T) {
	from, db := t.TempDir(), storeFile(t, nil)
	thread := from + "/workspaces/thread/"
	must(t, os.MkdirAll(thread+"empty.removed", 0o700), os.WriteFile(from+"/"+storeName, []byte(db), 0o600), os.WriteFile(console.TokenPath(&config.Config{DataDir: from}), []byte("token"), 0o600),
		os.WriteFile(thread+"run.sh", []byte("true"), 0o700), os.WriteFile(thread+strings.Repeat("größe\n", 20), nil, 0o600),
		os.Symlink("../../"+tokenName, thread+"link"), syscall.Mkfifo(thread+"pipe", 0o600))
	_ = os.WriteFile(thread+"latin\xe9", nil, 0o600) // Where the file system takes such a name.
	want := tree(t, from)
	must(t, os.MkdirAll(from+"/knowledge", 0o700), os.MkdirAll(from+"/workspaces/erased.removed/notes", 0o700))

	var archive bytes.Buffer
	var warned []string
	must(t, Write(t.Context(), &archive, Source{from, strings.NewReader(db), int64(len(db)), func(name string, _ error) { warned = append(warned, name) }}))
	if fmt.Sprint(warned) != "[workspaces/thread/pipe]" {
		t.Errorf("it warned of %q", warned)
	}

	to := occupied(t)
	old := tree(t, to)
	aside, err := restore(t, archive.Bytes(), to)
	must(t, err)
	if got := tree(t, aside); !maps.Equal(got, old) {
		t.Errorf("it set aside %q, want %q", got, old)
	}
	must(t, os.RemoveAll(aside))
	if got := tree(t, to); !maps.Equal(got, want) {
		t.Errorf("it restored %.60q, want %.60q", got, want)
	}
}

// pack makes an archive of names and contents. A name that ends in / is a folder, and one that ends in @ a link.
func pack(t *testing.T, entries ...string) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	w := tar.NewWriter(zipped)
	for ; len(entries) > 0; entries = entries[2:] {
		h, content := &tar.Header{Name: entries[0], Mode: 0o600}, entries[1]
		if name, link := strings.CutSuffix(h.Name, "@"); link {
			h.Name, h.Typeflag, h.Linkname, content = name, tar.TypeSymlink, content, ""
		}
		h.Size = int64(len(content))
		must(t, w.WriteHeader(h))
		_, err := io.WriteString(w, content)
		must(t, err)
	}
	must(t, w.Close(), zipped.Close())
	return out.Bytes()
}

func TestABadBackupChangesNothing(t *testing.T) {
	const head = `{"format":1}`
	db, outside := storeFile(t, nil), t.TempDir()
	with := func(entries ...string) []byte {
		return pack(t, append([]string{manifestName, head, storeName, db, "workspaces/", "", "workspaces/a/", ""}, entries...)...)
	}
	of := func(store string) []byte { return pack(t, manifestName, head, storeName, store) }
	setting := func(bucket, key, value string) string {
		return storeFile(t, func(tx *bbolt.Tx) error { return tx.Bucket([]byte(bucket)).Put([]byte(key), []byte(value)) })
	}
	good, metas := with(), 2*os.Getpagesize()
	flipped := bytes.Clone(good)
	flipped[len(flipped)-6] ^= 1
	for name, c := range map[string]struct {
		archive []byte
		want    string
	}{
		"empty":            {nil, "not a backup"},
		"a bare store":     {[]byte(db), "not a backup"},
		"another archive":  {pack(t, "README", "hello"), "not a backup"},
		"half":             {good[:len(good)/2], "cut short"},
		"a byte short":     {good[:len(good)-1], "cut short"},
		"a wrong checksum": {flipped, "damaged"},
		"newer":            {pack(t, manifestName, `{"format":2}`), "use a newer one"},
		"no store":         {pack(t, manifestName, head), "no store"},
		"an empty store":   {of(""), "empty"},
		"a newer store":    {of(setting("meta", "format", "99")), "use a newer one"},
		"a short store":    {of(db[:metas+100]), "its store"},
		"wiped pages":      {of(db[:metas] + strings.Repeat("\xff", len(db)-metas)), "damaged"},
		"a damaged record": {of(setting("turns", "t", "{")), "damaged"},
		"two stores":       {with(storeName, db), "exists"},
		"upwards":          {with("workspaces/../../x", ""), "no place"},
		"absolute":         {with(outside+"/x", ""), "no place"},
		"a stranger":       {with("chat.db", ""), "no place"},
		"through a link":   {with("workspaces/a/out@", outside, "workspaces/a/out/x", ""), "no place"},
		"onto a link":      {with("workspaces/a/out@", outside+"/x", "workspaces/a/out", ""), "unpack"},
		"a linked thread":  {with("workspaces/b@", outside), "no place"},
		"a linked token":   {with(tokenName+"@", outside), "no place"},
	} {
		dir := occupied(t)
		before := tree(t, dir)
		if _, err := restore(t, c.archive, dir); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
		if after := tree(t, dir); !maps.Equal(before, after) || len(tree(t, outside)) > 1 {
			t.Errorf("%s: it left %.60q", name, after)
		}
	}
	fresh := t.TempDir()
	if _, err := restore(t, flipped, fresh); err == nil || len(tree(t, fresh)) > 1 {
		t.Errorf("got %v, and the files %q", err, tree(t, fresh))
	}
	_, err := restore(t, good, fresh)
	must(t, err)
}

func TestAFailedBackupKeepsTheLastOne(t *testing.T) {
	dir, db := t.TempDir(), storeFile(t, nil)
	save := func(snapshot string) error {
		return Save(dir+"/backup", func(w io.Writer) error {
			return Write(t.Context(), w, Source{DataDir: t.TempDir(), Store: strings.NewReader(snapshot), StoreSize: int64(len(db))})
		})
	}
	must(t, save(db), save(db))
	before := tree(t, dir)
	if err := save(db[:100]); err == nil || !maps.Equal(before, tree(t, dir)) {
		t.Errorf("got %v, and the files %.60q", err, tree(t, dir))
	}
}
