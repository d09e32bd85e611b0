package etlog

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"etlog/shared/formats/gzipped"
)

// DefaultSpool returns the user's folder for spools: $ETLOG_SPOOL, or else etlog/spool in $XDG_STATE_HOME or ~/.local/state.
func DefaultSpool() string {
	home, _ := os.UserHomeDir() // a user without a home gets the working folder
	state := cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state"))
	return cmp.Or(os.Getenv("ETLOG_SPOOL"), filepath.Join(state, "etlog", "spool"))
}

// A spool is the folder where one log's batches wait, each in a gzipped file named for its time.
// They hold row keys, so only the user can read them.
type spool string

const (
	spoolWhole   = ".jsonl.gz"
	spoolPartial = ".partial"
)

func spoolFor(root, log string) spool {
	sum := sha256.Sum256([]byte(log))                 // a URL may hold a password
	if whole, err := filepath.Abs(root); err == nil { // a job may change its folder
		root = whole
	}
	return spool(filepath.Join(root, hex.EncodeToString(sum[:12])))
}

// OtherSpools returns the folders under a root in which batches wait for other logs than the given one.
func OtherSpools(root, log string) (folders []string) {
	own := spoolFor(root, log)
	root = filepath.Dir(string(own))
	entries, _ := os.ReadDir(root) // there is no root until a batch had to wait
	for _, entry := range entries {
		s := spool(filepath.Join(root, entry.Name()))
		files, _ := os.ReadDir(string(s))
		if s != own && slices.ContainsFunc(files, func(f os.DirEntry) bool { return strings.HasSuffix(f.Name(), spoolWhole) }) {
			folders = append(folders, string(s))
		}
	}
	return folders
}

// put stores a batch durably. Its file is whole before it gets the name that others look for.
func (s spool) put(b *batch) error {
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(string(s), fmt.Sprintf("%d_*%s", b.Time.UnixNano(), spoolPartial))
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(gzipped.Compress(b.body))
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), strings.TrimSuffix(file.Name(), spoolPartial)+spoolWhole)
}

// list returns the paths of the batches, and clears away what a killed process left half written.
func (s spool) list() (paths []string) {
	entries, _ := os.ReadDir(string(s)) // there is no folder until a batch had to wait
	for _, entry := range entries {
		path := filepath.Join(string(s), entry.Name())
		if strings.HasSuffix(path, spoolWhole) {
			paths = append(paths, path)
		} else if info, err := entry.Info(); err == nil && filepath.Ext(path) == spoolPartial && time.Since(info.ModTime()) > time.Hour {
			s.remove(path)
		}
	}
	return paths
}

func (spool) get(path string) (*batch, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	digits, _, _ := strings.Cut(filepath.Base(path), "_")
	nanos, nameErr := strconv.ParseInt(digits, 10, 64)
	var body []byte
	text, err := gzip.NewReader(file)
	if err == nil {
		body, err = io.ReadAll(text)
	}
	if err := cmp.Or(nameErr, err); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return &batch{Origin: Origin{Time: time.Unix(0, nanos)}, body: body}, nil
}

// remove may fail: a batch that stays is sent again, which changes nothing.
func (spool) remove(path string) { _ = os.Remove(path) }
