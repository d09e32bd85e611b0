package emulator

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// tool is something that a command makes from a file of pinned versions. Paths start at the repository's root.
type tool struct {
	pins, product string
	dir           string
	command       []string
}

var (
	nodePackages = tool{
		pins:    "shared/testing/emulator/package-lock.json",
		product: "shared/testing/emulator/node_modules/.package-lock.json", // npm writes it last
		dir:     "shared/testing/emulator",
		command: []string{"npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"},
	}
	lambdaEmulator = tool{
		pins:    "tools/lambda.mod",
		product: "bin/aws-lambda-rie",
		command: []string{"go", "build", "-modfile=tools/lambda.mod", "-o", "bin/", "tool"},
	}
)

// install returns the product's path, having made it if it is missing or older than its pins.
// Test binaries that start together take turns.
func (t tool) install() (string, error) {
	pins := inRepository(t.pins)
	pinned, err := os.Stat(pins)
	if err != nil {
		return "", err
	}
	// The lock is on the folder, because the go command locks a mod file itself.
	lock, err := os.Open(filepath.Dir(pins))
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", fmt.Errorf("lock %s: %w", lock.Name(), err)
	}

	product := inRepository(t.product)
	if made, err := os.Stat(product); err == nil && !made.ModTime().Before(pinned.ModTime()) {
		return product, nil
	}
	cmd := exec.Command(t.command[0], t.command[1:]...)
	cmd.Dir = inRepository(t.dir)
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", strings.Join(t.command, " "), err, output)
	}
	return product, nil
}

// root is found before any test can change the working directory.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, nodePackages.pins)); err == nil {
			return dir
		}
	}
	return "." // install will name the file that it misses
}()

func inRepository(path string) string { return filepath.Join(root, path) }
