package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
)

// usage is what counts against a quota.
type usage struct {
	bytes int64
	files int
}

func (u usage) plus(v usage) usage { return usage{u.bytes + v.bytes, u.files + v.files} }

func (u usage) within(q config.Quota) error {
	switch {
	case u.bytes > q.SizeMB<<20:
		return tools.Fail("quota_exceeded", fmt.Sprintf("The workspace may hold %d MB: delete something.", q.SizeMB))
	case u.files > q.Files:
		return tools.Fail("quota_exceeded", fmt.Sprintf("The workspace may hold %d files and folders: delete some.", q.Files))
	}
	return nil
}

// measure counts what lies at and below a path, and fails as soon as that is over
// the quota. It counts afresh each time, since commands write as they like.
func measure(root *os.Root, name string, q config.Quota) (u usage, err error) {
	err = walk(root, name, func(path string, info fs.FileInfo) error {
		if path != "." {
			u.files++
		}
		if info.Mode().IsRegular() {
			u.bytes += max(info.Size(), reserved(info))
		}
		return u.within(q)
	})
	return u, err
}

// admit fails unless the folder has room for more, and for the parents that name lacks. Shrinking needs no room.
func (f *folder) admit(name string, more usage, q config.Quota) error {
	parents := parentsOf(name)
	if len(parents)+len(f.lineage) >= maxDepth {
		return errTooDeep
	}
	for _, parent := range parents {
		if _, err := f.Lstat(parent); errors.Is(err, fs.ErrNotExist) {
			more.files++
		}
	}
	if more.bytes <= 0 && more.files <= 0 {
		return nil
	}
	u, err := measure(f.whole, ".", q)
	if err != nil {
		return err
	}
	return u.plus(more).within(q)
}

// parentsOf returns the folders that lead to a clean path, outermost first.
func parentsOf(name string) (parents []string) {
	for i := range len(name) {
		if os.IsPathSeparator(name[i]) {
			parents = append(parents, name[:i])
		}
	}
	return parents
}
