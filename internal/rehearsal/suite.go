package rehearsal

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Find returns the files that paths name. A folder stands for the YAML files in and below it that are not hidden.
func Find(paths []string) (files []string, err error) {
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			return nil, fmt.Errorf("there are no tests: %w", err)
		} else if !info.IsDir() {
			files = append(files, filepath.Clean(root))
			continue
		}
		before := len(files)
		err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			switch ext := strings.ToLower(filepath.Ext(path)); {
			case err != nil:
				return fmt.Errorf("%s: %w", root, err)
			case path != "." && strings.HasPrefix(entry.Name(), "."):
				if entry.IsDir() {
					return fs.SkipDir
				}
			case !entry.IsDir() && (ext == ".yaml" || ext == ".yml"):
				files = append(files, filepath.Join(root, path))
			}
			return nil
		})
		if err != nil {
			return nil, err
		} else if len(files) == before {
			return nil, fmt.Errorf("there are no tests: %s has no .yaml file", root)
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// RunFiles runs the tests whose names match, or with a nil pattern all, against the config at a path. It reports each result as it comes.
func (r Runner) RunFiles(ctx context.Context, configPath string, files []string, names *regexp.Regexp, report func(Result)) {
	for _, path := range files {
		file, err := r.Kinds.Types().LoadTests(path, configPath)
		if err != nil {
			report(unloadable(path, err))
			continue
		}
		for i := range file.Tests {
			if ctx.Err() != nil {
				return
			} else if names == nil || names.MatchString(file.Tests[i].Name) {
				report(r.Run(ctx, path, file, &file.Tests[i]))
			}
		}
	}
}

// Try runs the first test of a file that is in memory.
func (r Runner) Try(ctx context.Context, name, text, configPath string) Result {
	file, err := r.Kinds.Types().ParseTests(name, []byte(text), configPath)
	if err != nil {
		return unloadable(name, err)
	}
	return r.Run(ctx, name, file, &file.Tests[0])
}
