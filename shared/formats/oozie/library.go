package oozie

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The names that Oozie and its packaging give to files.
const (
	workflowFile = "workflow.xml"
	jobFile      = "job.properties"
	defaultsFile = "config-default.xml"
	importFile   = "import.txt"
	appFolder    = "oozie_app"
)

// A workflow is one file. Its root is nil if it cannot be read.
type workflow struct {
	path, absolute string
	// top is the folder in which the search found it.
	top  string
	root *element
	// global is the root's <global>, which every action looks at.
	global   *element
	version  string
	modified time.Time
	// defaults are the <parameters>, then config-default.xml.
	defaults Properties
	// imports maps the names of subfolders to the classpath entries that they are packaged from.
	imports map[string]string
	faults  findings
}

func (w *workflow) name() string { return w.root.attribute("name") }

func (w *workflow) beside(name string) string { return filepath.Join(filepath.Dir(w.path), name) }

// A library reads each workflow once.
type library struct {
	files map[string]*workflow // by absolute path
	// listed holds those that the search found. Others were only called.
	listed []*workflow
	// byEnding has the listed ones by the last one, two and three parts of their paths.
	byEnding map[string][]*workflow
	// copies counts the jobs by their content.
	copies map[string]int
}

const indexedParts = 3

func (l *library) search(top string) error {
	info, err := os.Stat(top)
	if err != nil {
		return err
	}
	list := func(path, top string) {
		w := l.open(path)
		if w != nil {
			w.top = top
			l.listed = append(l.listed, w)
			parts := backward(filepath.ToSlash(w.absolute))
			for n := range min(len(parts), indexedParts) {
				key := strings.Join(parts[:n+1], "/")
				l.byEnding[key] = append(l.byEnding[key], w)
			}
		}
	}
	if !info.IsDir() {
		list(top, filepath.Dir(top))
		return nil
	}
	return fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case isXML(name) && !strings.HasPrefix(entry.Name(), "."):
			list(filepath.Join(top, name), top)
		}
		return nil
	})
}

// open returns nil unless the file is meant to be a workflow.
func (l *library) open(path string) *workflow {
	absolute, err := filepath.EvalSymlinks(path)
	if err == nil {
		absolute, err = filepath.Abs(absolute)
	}
	if err != nil || !exists(path) {
		return nil
	}
	if w, ok := l.files[absolute]; ok {
		return w
	}
	w := &workflow{path: path, absolute: absolute, top: filepath.Dir(path), modified: modified(path)}
	text, err := readText(path)
	at := position{path, 1}
	if err == nil {
		w.root, at, err = parseXML(path, text)
	}
	recognized := w.root != nil && w.root.name == "workflow-app"
	switch {
	case !recognized && (err == nil || filepath.Base(path) != workflowFile):
		return nil
	case err != nil:
		w.root = nil
		w.faults.add(unreadable, at, "%v", err)
	default:
		w.version = digest(strings.TrimSpace(string(text)), 12)
		w.readCompanions()
	}
	l.files[absolute] = w
	return w
}

func (w *workflow) readCompanions() {
	w.global = w.root.child("global")
	w.defaults = w.root.child("parameters").properties()
	path := w.beside(defaultsFile)
	if exists(path) {
		w.defaults = append(w.defaults, w.faults.loadFile(path)...)
	}
	path = w.beside(importFile)
	if !exists(path) {
		return
	}
	text, err := readText(path)
	if err != nil {
		w.faults.add(unreadable, position{path, 1}, "%v", err)
	}
	w.imports = map[string]string{}
	for i, line := range strings.Split(string(text), "\n") {
		words := strings.Fields(line)
		switch {
		case len(words) == 0 || strings.HasPrefix(words[0], "#"):
		case len(words) == 3 && strings.EqualFold(words[1], "classpath"):
			w.imports[words[0]] = strings.Trim(strings.ReplaceAll(words[2], `\`, "/"), "/")
		default:
			w.faults.add(notUnderstood, position{path, i + 1}, "the line is not of the form NAME classpath PATH")
		}
	}
}

// jobFile finds the job.properties of a submitted workflow: beside it, or in a folder above that has no workflow of its own.
func (w *workflow) jobFile() (path string, found bool) {
	for dir := filepath.Dir(w.path); ; dir = filepath.Dir(dir) {
		if dir != filepath.Dir(w.path) && exists(filepath.Join(dir, workflowFile)) {
			return "", false
		}
		path = filepath.Join(dir, jobFile)
		if exists(path) {
			return path, true
		}
		if dir == filepath.Clean(w.top) || dir == filepath.Dir(dir) {
			return "", false
		}
	}
}

// at opens an application, which is named by its folder or by its file.
func (l *library) at(path string) *workflow {
	if !isXML(path) {
		path = filepath.Join(path, workflowFile)
	}
	return l.open(path)
}

// below opens the application at a path that starts from a workflow's deployed folder.
func (l *library) below(w *workflow, relative string) *workflow {
	child := l.at(w.beside(relative))
	if child != nil {
		return child
	}
	name, rest, _ := strings.Cut(relative, "/")
	entry, imported := w.imports[name]
	if !imported || !filepath.IsLocal(entry) {
		return nil
	}
	if rest != "" && !isXML(rest) { // it may be imported in turn
		child := l.below(w, name)
		if child != nil {
			return l.below(child, rest)
		}
	}
	// The classpath starts in a folder above the workflow, or in another module.
	entry = filepath.Join(entry, rest)
	for dir := filepath.Dir(w.absolute); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		child := l.at(filepath.Join(dir, entry))
		if child != nil {
			return child
		}
	}
	return l.ending(filepath.ToSlash(entry), true)
}

// ending returns the one workflow whose path ends most like a deployed path, in a folder's name at least, or in all of it.
func (l *library) ending(deployed string, whole bool) (best *workflow) {
	if !isXML(deployed) {
		deployed += "/" + workflowFile
	}
	want := backward(deployed)
	least := 2
	switch {
	case whole:
		least = len(want)
	case len(want) > 1 && want[1] == appFolder:
		least = 3
	case want[0] != workflowFile:
		least = 1
	}
	most := least - 1
	for _, w := range l.byEnding[strings.Join(want[:min(least, len(want), indexedParts)], "/")] {
		have, n := backward(filepath.ToSlash(w.absolute)), 0
		for n < min(len(want), len(have)) && want[n] == have[n] {
			n++
		}
		if n > most {
			best, most = w, n
		} else if n == most && w != best {
			best = nil
		}
	}
	return best
}

func backward(path string) []string {
	parts := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	slices.Reverse(parts)
	return parts
}

func digest(text string, digits int) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])[:digits]
}
