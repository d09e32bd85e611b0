package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	etlog "etlog/clients/go"
	"etlog/clients/render"
)

// An input is a file or folder to ingest, or standard input.
type input struct {
	path string
	size int64 // -1 if unknown
	// modified is the time of the transactions that have none.
	modified time.Time
}

const standardInput = "-"

func (in input) String() string {
	if in.path == standardInput {
		return "stdin"
	}
	return in.path
}

func (in input) origin(line int) etlog.Origin {
	return etlog.Origin{File: in.String(), Line: line, Time: in.modified}
}

// dataset names the file, and is empty for input that is no file.
func (in input) dataset() string {
	path, err := filepath.Abs(in.path)
	if in.size < 0 || err != nil {
		return ""
	}
	return filepath.ToSlash(path)
}

// blame names the input in an error, if there is one.
func (in input) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", in, err)
}

// inputs lists the named files, and those with the given extensions in the named folders.
// Without extensions, a folder is an input itself.
func (a *app) inputs(paths, extensions []string) (all []input, err error) {
	for _, path := range paths {
		if path == standardInput {
			all = append(all, input{path, -1, time.Now()})
			continue
		}
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err)) // without the name of the system call
		case info.Mode().IsRegular():
			all = append(all, input{path, info.Size(), info.ModTime()})
		case !info.IsDir():
			all = append(all, input{path, -1, time.Now()})
		case extensions == nil:
			all = append(all, input{path, 0, info.ModTime()})
		default:
			found, err := a.folder(path, extensions)
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
	}
	return all, nil
}

func (a *app) folder(root string, extensions []string) (found []input, err error) {
	var skipped []string
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, name)
		hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case !slices.Contains(extensions, extension(name)):
			skipped = append(skipped, path)
		default:
			info, err := os.Stat(path)
			if err != nil {
				return err
			}
			found = append(found, input{path, info.Size(), info.ModTime()})
		}
		return nil
	})
	kinds := strings.Join(extensions, ", ")
	if err == nil && found == nil {
		err = fmt.Errorf("%s holds no %s files: name other files one by one", root, kinds)
	} else if skipped != nil {
		a.notef("Skipping %s such as %s: in a folder only %s files are read.", render.Plural(len(skipped), "file"), skipped[0], kinds)
	}
	return found, err
}

func extension(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}

func (a *app) open(in input) (io.ReadCloser, error) {
	if in.path == standardInput {
		return io.NopCloser(a.stdin), nil
	}
	return os.Open(in.path)
}

// progress returns a bar of the bytes read. It shows only on a terminal, and only for long input.
func (a *app) progress(inputs []input) *progressbar.ProgressBar {
	const long = 20 << 20
	var total int64
	for _, in := range inputs {
		total += in.size
		if in.size < 0 {
			total = -1
			break
		}
	}
	return progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(a.stderr), progressbar.OptionShowBytes(true), progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionSetVisibility(isTerminal(a.stderr) && (total > long || total < 0 && !isTerminal(a.stdin))))
}
