package etlog

import (
	"fmt"
	"hash/crc32"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// maxChecksummed is the size past which a file is told by its time, since reading it twice would slow the job.
const maxChecksummed = 256 << 20

// A stamp is a regular file as it stood at some moment. The zero stamp is no such file.
type stamp struct {
	path           string
	size, modified int64
}

// stampOf takes an absolute path or a file: URI.
func stampOf(address string) stamp {
	if path, ok := strings.CutPrefix(address, "file://"); ok {
		address, _ = url.PathUnescape(path) // if that fails, the empty path is no file
	}
	if !filepath.IsAbs(address) {
		return stamp{}
	}
	info, err := os.Stat(address)
	if err != nil || !info.Mode().IsRegular() {
		return stamp{}
	}
	return stamp{address, info.Size(), info.ModTime().UnixNano()}
}

// revision is spelled as the Python client does. It is empty if the file has changed since the stamp,
// as nothing then says which content the job saw.
func (s stamp) revision() string {
	if s.path == "" {
		return ""
	}
	revision := fmt.Sprintf("%d-t%d", s.size, s.modified)
	if s.size <= maxChecksummed {
		revision = s.checksum()
	}
	if stampOf(s.path) != s {
		return ""
	}
	return revision
}

func (s stamp) checksum() string {
	file, err := os.Open(s.path)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := crc32.NewIEEE()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%d-%08x", s.size, hash.Sum32())
}

// stampSources notes how the local sources stand. One that is also the target changes while it is read.
func (f *form) stampSources() {
	for _, source := range f.sources {
		var s stamp
		if source.local != f.target.local {
			s = stampOf(source.local)
		}
		f.stamps = append(f.stamps, s)
	}
}

// revise gives local sources their revisions. That waits for the first write, since a job may fetch them first.
func (f *form) revise() {
	for i, s := range f.stamps {
		revision := s.revision()
		if revision != "" {
			f.sources[i].head += `,"revision":"` + revision + `"`
		}
	}
	f.stamps = nil
}
