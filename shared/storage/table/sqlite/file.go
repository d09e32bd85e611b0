package sqlite

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// Closing any descriptor of a file drops all of the process's locks on it, so no DB may open a file while it is being made.
var creating sync.Mutex

// locate makes path absolute, creates a missing file, and names the mistakes that SQLite reports only as "unable to open".
func locate(path string) (string, error) {
	if path == "" {
		return "", errors.New("the path is empty")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Dir(path)); errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("the folder %s does not exist", filepath.Dir(path))
	}
	creating.Lock()
	defer creating.Unlock()
	file, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return path, createPrivate(path)
	case err != nil:
		return "", err
	case file.IsDir():
		return "", errors.New("it is a folder")
	case file.Size() == 1: // SQLite would take it for empty and overwrite it
		return "", errForeign
	}
	return path, nil
}

// createPrivate makes a file that only its owner can read. SQLite gives its other files the same mode.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// A fileState is what a database's files looked like when they were opened without locks. SQLite locks in
// a file beside the database, which it cannot make in a read-only folder.
type fileState struct {
	path     string
	modified time.Time
	walSize  int64
}

func stateOf(path string) *fileState {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	state := &fileState{path: path, walSize: wal{path: path + "-wal"}.size()}
	if file, err := os.Stat(path); err == nil {
		state.modified = file.ModTime()
	}
	return state
}

// settings open the files without writing beside them.
func (s *fileState) settings() url.Values {
	if s.walSize == 0 {
		return url.Values{"mode": {"ro"}, "immutable": {"1"}}
	}
	// An immutable database would ignore the commits in its write-ahead log. An exclusive one indexes them in memory.
	return url.Values{"mode": {"ro"}, "vfs": {"unix-none"}, "_pragma": {"locking_mode(EXCLUSIVE)"}}
}

// check fails if a writer has come since, as no lock kept it from changing what was read.
func (s *fileState) check() error {
	if s == nil {
		return nil
	}
	now := stateOf(s.path)
	if now.walSize != s.walSize || !now.modified.Equal(s.modified) {
		return errors.New("the database has changed since it was opened in a read-only folder: open it again")
	}
	return nil
}
