package oozie

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// maxNesting limits elements, expressions and the properties that refer to each other.
const maxNesting = 64

// An element is known by its local name, because namespaces vary with versions and action types.
// The methods take nil for an element that is absent.
type element struct {
	position
	name       string
	attributes []xml.Attr
	text       string
	children   []*element
}

// parseXML returns the root, or what there is of it before an error. The decoder has no means to load an entity.
func parseXML(file string, text []byte) (root *element, at position, err error) {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		// An editor that saves a file as Unicode leaves its declaration as it was.
		if utf8.Valid(text) || strings.HasPrefix(strings.ToLower(label), "utf") {
			return r, nil
		}
		return charset.NewReaderLabel(label, r)
	}
	document := new(element)
	open, texts := []*element{document}, [][]byte{nil}
	for err == nil {
		line, _ := decoder.InputPos()
		at = position{file, line}
		var token xml.Token
		token, err = decoder.Token()
		last := len(open) - 1
		switch token := token.(type) {
		case xml.StartElement:
			e := &element{position: at, name: token.Name.Local, attributes: token.Attr}
			open[last].children = append(open[last].children, e)
			open = append(open, e)
			texts = append(texts, nil)
			if last >= maxNesting {
				err = fmt.Errorf("elements nest more than %d deep, the limit", maxNesting)
			}
		case xml.CharData:
			texts[last] = append(texts[last], token...)
		case xml.EndElement:
			open[last].text = string(bytes.TrimSpace(texts[last]))
			open, texts = open[:last], texts[:last]
		}
	}
	if len(document.children) > 0 {
		root = document.children[0]
	}
	syntax, bad := errors.AsType[*xml.SyntaxError](err)
	switch {
	case bad && strings.Contains(syntax.Msg, "entity") && bytes.Contains(text, []byte("<!ENTITY")):
		return root, position{file, syntax.Line}, fmt.Errorf("%s: declared entities are never loaded, so write the text in place", syntax.Msg)
	case bad:
		return root, position{file, syntax.Line}, fmt.Errorf("not well-formed XML: %s", syntax.Msg)
	case !errors.Is(err, io.EOF):
		return root, at, err
	case len(document.children) != 1:
		return root, at, errors.New("not well-formed XML: it needs one root element")
	}
	return root, at, nil
}

// all returns the children that have one of some names.
func (e *element) all(names ...string) (found []*element) {
	if e == nil {
		return nil
	}
	for _, child := range e.children {
		if slices.Contains(names, child.name) {
			found = append(found, child)
		}
	}
	return found
}

func (e *element) child(name string) *element {
	if e == nil {
		return nil
	}
	for _, child := range e.children {
		if child.name == name {
			return child
		}
	}
	return nil
}

func (e *element) content() string {
	if e == nil {
		return ""
	}
	return e.text
}

func (e *element) attribute(name string) string {
	for _, a := range e.attributes {
		if a.Name.Local == name {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}

// properties reads a <configuration> or <parameters>.
func (e *element) properties() (list Properties) {
	for _, p := range e.all("property") {
		value := p.child("value")
		list = append(list, property{position: p.position, name: p.child("name").content(), raw: value.content(), required: value == nil})
	}
	return list
}
