package etlog

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
)

// Script is the code that did the work.
type Script struct {
	URI      string `json:"uri,omitempty"`
	Version  string `json:"version,omitempty"`
	Language string `json:"language,omitempty"`
	Code     string `json:"code,omitempty"`
}

var (
	finding sync.Once
	program Script
)

// thisProgram describes the running program, given one of its source files.
func thisProgram(file string) Script {
	finding.Do(func() {
		program = Script{URI: "file://" + file, Language: "go"}
		info, ok := debug.ReadBuildInfo()
		if !ok {
			info = new(debug.BuildInfo)
		}
		if info.Path != "" && info.Path != "command-line-arguments" {
			program.URI = info.Path
		}
		program.Version = versionOf(info, file)
	})
	return program
}

func versionOf(info *debug.BuildInfo, file string) string {
	settings := map[string]string{}
	for _, s := range info.Settings {
		settings[s.Key] = s.Value
	}
	commit := settings["vcs.revision"]
	if commit != "" {
		return marked(commit, settings["vcs.modified"] == "true")
	}
	if info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	executable, _ := os.Executable()
	// `go run` leaves no stamp. Any other binary may be older than the tree that it came from.
	if strings.Contains(executable, "go-build") && filepath.IsAbs(file) {
		commit, err := git(file, "rev-parse", "HEAD")
		if changes, statusErr := git(file, "status", "--porcelain"); err == nil && statusErr == nil {
			return marked(commit, changes != "")
		}
	}
	return digestOf(executable)
}

func marked(commit string, dirty bool) string {
	if dirty {
		return commit + "-dirty"
	}
	return commit
}

func git(file string, args ...string) (string, error) {
	out, err := exec.Command("git", append([]string{"--no-optional-locks", "-C", filepath.Dir(file)}, args...)...).Output()
	return strings.TrimSpace(string(out)), err
}

// digestOf is empty if the file cannot be read.
func digestOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%x-sha256", hash.Sum(nil)[:6])
}
