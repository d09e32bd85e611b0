package rows

import (
	"bytes"
	"encoding/json" // its Number keeps the digits of a value
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"
	"unicode/utf8"

	"etlog/shared/lineage"
)

// A Template makes a dataset's name. In it, {{ }} reads the environment, once, and [[ ]] each row's fields.
type Template struct {
	template *template.Template
	fields   []string // all that it may read
}

// The functions take their arguments in Sprig's order, with the piped value last.
var functions = template.FuncMap{
	"lower":      onText(strings.ToLower),
	"upper":      onText(strings.ToUpper),
	"trim":       onText(strings.TrimSpace),
	"base":       onText(path.Base),
	"trimPrefix": func(prefix string, v any) string { return strings.TrimPrefix(fmt.Sprint(v), prefix) },
	"trimSuffix": func(suffix string, v any) string { return strings.TrimSuffix(fmt.Sprint(v), suffix) },
	"replace":    replace,
	"trunc":      func(n uint, v any) string { return fmt.Sprintf("%.*s", n, fmt.Sprint(v)) },
	"index":      index,

	// The built-in ones that make text longer.
	"printf":   func(format string, args ...any) (string, error) { return bounded(fmt.Sprintf(format, args...)) },
	"print":    bounding(fmt.Sprint),
	"println":  bounding(fmt.Sprintln),
	"html":     bounding(template.HTMLEscaper),
	"js":       bounding(template.JSEscaper),
	"urlquery": bounding(template.URLQueryEscaper),
}

var errTooLong = fmt.Errorf("it gives more than %d KB, the limit of a name", lineage.MaxName>>10)

func bounded(text string) (string, error) {
	if len(text) > lineage.MaxName {
		return "", errTooLong
	}
	return text, nil
}

func bounding(f func(...any) string) func(...any) (string, error) {
	return func(args ...any) (string, error) { return bounded(f(args...)) }
}

func replace(from, to string, v any) (string, error) {
	text := fmt.Sprint(v)
	if strings.Count(text, from)*(len(to)-len(from)) > lineage.MaxName {
		return "", errTooLong
	}
	return strings.ReplaceAll(text, from, to), nil
}

func onText(f func(string) string) func(any) string {
	return func(v any) string { return f(fmt.Sprint(v)) }
}

// index replaces the built-in one, which gives "<no value>" for what is missing.
func index(object map[string]any, name string) (any, error) {
	if object[name] == nil {
		return nil, fmt.Errorf("map has no entry for key %q", name)
	}
	return object[name], nil
}

// ParseTemplate fails on an unknown function and on a variable that the environment lacks.
func ParseTemplate(text string) (*Template, error) {
	environment := map[string]any{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		environment[name] = strings.ReplaceAll(value, "[[", `[["[["]]`) // a value is never a template
	}
	outer, err := parseBetween("{{", "}}", text)
	if err != nil {
		return nil, err
	}
	if text, err = execute(outer, environment, "the environment has no variable"); err != nil {
		return nil, err
	}
	t := new(Template)
	if t.template, err = parseBetween("[[", "]]", text); err != nil {
		return nil, err
	}
	return t, t.collect(t.template.Root)
}

// position is how text/template starts its messages.
var position = regexp.MustCompile(`^template: name:[\d:]+ (executing "name" )?`)

func parseBetween(left, right, text string) (*template.Template, error) {
	t, err := template.New("name").Delims(left, right).Option("missingkey=error").Funcs(functions).Parse(text)
	if err != nil {
		return nil, errors.New(position.ReplaceAllString(err.Error(), ""))
	}
	return t, nil
}

func execute(t *template.Template, data members, lacks string) (string, error) {
	var out strings.Builder
	if err := t.Execute(&out, data); err != nil {
		if _, key, missing := strings.Cut(err.Error(), "map has no entry for key"); missing {
			return "", errors.New(lacks + key)
		}
		return "", errors.New(position.ReplaceAllString(err.Error(), ""))
	}
	return out.String(), nil
}

// collect finds the fields that a part of the template reads.
func (t *Template) collect(node parse.Node) error {
	var children []parse.Node
	switch n := node.(type) {
	case *parse.ListNode:
		if n != nil {
			children = n.Nodes
		}
	case *parse.ActionNode:
		children = []parse.Node{n.Pipe}
	case *parse.IfNode:
		children = []parse.Node{n.Pipe, n.List, n.ElseList}
	case *parse.ChainNode:
		children = []parse.Node{n.Node}
	case *parse.PipeNode:
		for _, command := range n.Cmds {
			children = append(children, command)
		}
	case *parse.CommandNode:
		children = n.Args
		if len(n.Args) == 3 && n.Args[0].String() == "index" && n.Args[1].Type() == parse.NodeDot {
			if name, ok := n.Args[2].(*parse.StringNode); ok {
				t.fields = append(t.fields, name.Text)
				children = nil
			}
		}
	case *parse.FieldNode:
		t.fields = append(t.fields, n.Ident[0])
	case *parse.DotNode, *parse.VariableNode, *parse.RangeNode, *parse.WithNode, *parse.TemplateNode:
		return fmt.Errorf(`%s is not supported: name each field, as in [[ .region ]] or [[ index . "sales region" ]]`, n)
	}
	for _, child := range children {
		if err := t.collect(child); err != nil {
			return err
		}
	}
	slices.Sort(t.fields)
	t.fields = slices.Compact(t.fields)
	return nil
}

// render makes the name for a row. A null field counts as missing.
func (t *Template) render(field Fields) (string, error) {
	data := map[string]any{}
	for _, name := range t.fields {
		if !utf8.Valid(field(name)) {
			return "", fmt.Errorf("the value of %q is not valid UTF-8: save the file as UTF-8", name)
		}
		var value any
		decoder := json.NewDecoder(bytes.NewReader(field(name)))
		decoder.UseNumber()
		if decoder.Decode(&value) == nil {
			data[name] = value
		}
	}
	name, err := execute(t.template, prepared(data).(members), "the record has no value for")
	switch {
	case err != nil:
		return "", err
	case strings.TrimSpace(name) == "":
		return "", errors.New("the name is empty")
	case strings.Contains(name, unprintable):
		return "", errors.New("a field of the template holds an object, a list or a NUL character")
	}
	return name, nil
}

// Objects and lists print as a mark that no name may hold, or all their values would be stored in it.
type (
	members  map[string]any
	elements []any
)

const unprintable = "\x00"

func (members) Format(f fmt.State, _ rune)  { fmt.Fprint(f, unprintable) }
func (elements) Format(f fmt.State, _ rune) { fmt.Fprint(f, unprintable) }

// prepared returns a JSON value as templates see it, without null members.
func prepared(value any) any {
	switch value := value.(type) {
	case []any:
		return elements(value)
	case map[string]any:
		object := members{}
		for name, member := range value {
			if member != nil {
				object[name] = prepared(member)
			}
		}
		return object
	}
	return value
}
