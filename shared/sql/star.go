package sql

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"etlog/shared/sql/syntax"
)

// star expands * or table.* as far as the schemas are known.
func (a *analyzer) star(s *scope, star *syntax.Star) []output {
	among := s.visible
	if star.Table != nil {
		src := s.sourceAround(star.Table)
		if src == nil {
			return a.fieldsOfValue(s, star.Table)
		}
		among = src.columns
	}
	a.spend(costOfColumn * len(among))
	outputs := a.memory.outputs.take(len(among))
	for i, b := range among {
		outputs[i] = output{b.column, b.original()}
	}
	if star.Like != "" {
		pattern := strings.NewReplacer("%", "*", "_", "?").Replace(strings.ToLower(star.Like))
		outputs = slices.DeleteFunc(outputs, func(o output) bool {
			matches, err := path.Match(pattern, o.key)
			return !o.star && !matches && err == nil
		})
	}
	if star.Pattern != nil {
		a.spend(len(outputs) * len(star.Pattern.String()))
		outputs = slices.DeleteFunc(outputs, func(o output) bool { return !o.star && !star.Pattern.MatchString(o.name) })
	}
	for _, c := range star.ExceptOf {
		outputs = a.withoutQualified(s, outputs, c.Parts)
	}
	for _, name := range star.Except {
		a.mentionAmong(among, name)
		outputs = replaceOutput(outputs, name)
	}
	for _, it := range star.Replace {
		if it.Aliases != nil {
			a.mentionAmong(among, it.Aliases[0])
			outputs = replaceOutput(outputs, it.Aliases[0], outputOf(it.Aliases[0], a.evaluate(s, it.Expr)))
		}
	}
	for _, r := range star.Rename {
		outputs = replaceOutput(outputs, r.From, outputOf(r.To, a.resultOf(a.find(among, r.From))))
	}
	return outputs
}

// withoutQualified leaves out the column of one table. Without a field, a struct is still there.
func (a *analyzer) withoutQualified(s *scope, outputs []output, parts []string) (kept []output) {
	src, name := s.source(parts[:len(parts)-1]), parts[len(parts)-1]
	if src == nil {
		return outputs
	}
	a.mentionAmong(src.columns, name)
	a.spend(len(outputs) * len(src.columns) / scansPerStep)
	for i, o := range outputs {
		if slices.Contains(src.columns, o.copyOf) {
			kept = append(kept, replaceOutput(outputs[i:i+1], name)...)
		} else {
			kept = append(kept, o)
		}
	}
	return kept
}

// eachColumn evaluates COLUMNS(...): as the one for which an item is being repeated, or else as all at once.
func (a *analyzer) eachColumn(s *scope, star *syntax.Star) result {
	if o := s.each; o != nil {
		return result{o.value, o.copyOf, o.declared}
	}
	var all value
	for _, o := range a.star(s, star) {
		all = all.with(o.whole())
		if o.copyOf != nil && !o.star {
			o.copyOf.isUsed = true
		}
	}
	return result{value: all}
}

// repeated returns an item for each of its columns. In an alias, \0 stands for the column's name and \1 for a part of it.
func (a *analyzer) repeated(s *scope, it *item) []output {
	outputs := slices.DeleteFunc(a.star(s, it.Each), func(o output) bool { return o.implied })
	for i, o := range outputs {
		s.each = &o
		r := a.evaluate(s, it.Expr)
		s.each = nil
		switch {
		case o.star && it.Aliases != nil:
			outputs[i] = output{column: starOf(it.value)}
		case o.star:
			outputs[i].value, outputs[i].copyOf = r.value, r.copyOf
		case it.Aliases != nil:
			outputs[i] = outputOf(nameByTemplate(it.Aliases[0], o.name, it.Each.Pattern), r)
		default:
			outputs[i] = outputOf(o.name, r)
		}
	}
	return outputs
}

func nameByTemplate(template, name string, pattern *regexp.Regexp) string {
	replacements := []string{`\0`, name}
	if pattern != nil {
		for n, part := range pattern.FindStringSubmatch(name) {
			replacements = append(replacements, `\`+strconv.Itoa(n), part)
		}
	}
	return strings.NewReplacer(replacements...).Replace(template)
}

func (s *scope) sourceAround(qualifier []string) *source {
	for ; s != nil; s = s.outer {
		if src := s.source(qualifier); src != nil {
			return src
		}
	}
	return nil
}

// replaceOutput puts some outputs, or none, in the place of the one with a name. If that is behind a star, they come last.
func replaceOutput(outputs []output, name string, with ...output) []output {
	key := strings.ToLower(name)
	var result []output
	for _, o := range outputs {
		switch {
		case o.star:
			o.except = append(slices.Clip(o.except), name)
			result = append(result, o)
		case o.key != key:
			result = append(result, o)
		case !o.implied:
			result, with = append(result, with...), nil
		}
	}
	return append(result, with...)
}
