package lineage

import (
	"bytes"
	"slices"

	"etlog/shared/lineage/jsonstream"
	"etlog/shared/lineage/naming"
	"etlog/shared/lineage/secret"
)

// A Rewriter changes text in the forms of stored transactions, and works on each job and place once.
// It serves one goroutine.
type Rewriter struct {
	parser Parser
	job    func(j *Job, hasPaths bool) []byte // the job's new text, or nil
	place  func(*Place) *Place
	forms  map[*Form]*Form
	jobs   map[jobUse]*Job
	places map[*Place]*Place
}

type jobUse struct {
	*Job
	hasPaths bool
}

// Form returns a form with its new text, or the same one if that has not changed.
func (r *Rewriter) Form(f *Form) *Form {
	const remembered = 10_000
	if known, ok := r.forms[f]; ok {
		return known
	}
	if r.forms == nil || len(r.forms)+len(r.places) > remembered {
		r.forms, r.jobs, r.places = map[*Form]*Form{}, map[jobUse]*Job{}, map[*Place]*Place{}
	}
	next := &Form{Sources: f.Sources}
	use := jobUse{Job: f.Job}
	for _, p := range f.Places {
		if r.places[p] == nil {
			r.places[p] = r.place(p)
		}
		next.Places = append(next.Places, r.places[p])
		use.hasPaths = use.hasPaths || p.grammar.field == wPath
	}
	if r.jobs[use] == nil {
		r.jobs[use] = r.rewriteJob(use)
	}
	next.Job = r.jobs[use]
	if next.Job == f.Job && slices.Equal(next.Places, f.Places) {
		next = f
	}
	r.forms[f] = next
	return next
}

func (r *Rewriter) rewriteJob(use jobUse) *Job {
	text := r.job(use.Job, use.hasPaths)
	if text == nil {
		return use.Job
	}
	job, err := r.parser.Job(text)
	if err != nil {
		return use.Job
	}
	return job
}

// A Renaming says what becomes of each kind of name. Its functions must not give two names the same result.
type Renaming struct {
	Dataset, Path, Column func(name string) string
}

// NewRenamer returns a Rewriter of the names of datasets, sheets and fields.
func NewRenamer(to Renaming) *Rewriter {
	field := func(hasPaths bool) func(string) string {
		if hasPaths {
			return to.Path
		}
		return to.Column
	}
	r := new(Rewriter)
	r.job = func(j *Job, hasPaths bool) []byte {
		return renameIn(raw(j.Encode()), wordsOf(wColumns, wColumnTypes), field(hasPaths))
	}
	r.place = func(p *Place) *Place {
		p = p.In(to.Dataset(p.Dataset))
		text := renameIn(raw(p.Encode()), wordsOf(wColumn, wPath, wHeader, wSheet, wMatchedOn), field(p.grammar.field == wPath))
		if text == nil {
			return p
		}
		renamed, err := r.parser.Place(text)
		if err != nil {
			return p
		}
		return renamed
	}
	return r
}

// renameIn changes the strings in some members of an object. It returns nil if none changes.
func renameIn(object raw, some words, rename func(string) string) []byte {
	var text []byte
	changed := false
	for _, m := range membersOf(object) {
		value := m.value
		if some.has(m.word) {
			value = appendRenamed(nil, value, rename)
			changed = changed || !bytes.Equal(value, m.value)
		}
		text = append(text, ',')
		text = append(append(append(text, m.name...), ':'), value...)
	}
	if !changed {
		return nil
	}
	text[0] = '{'
	return append(text, '}')
}

// appendRenamed appends compact JSON with each string renamed, the names of members included.
func appendRenamed(dst []byte, v raw, rename func(string) string) []byte {
	switch v.Kind() {
	case '"':
		name := unquote(v)
		renamed := rename(name)
		if renamed != name {
			return append(dst, quote(renamed)...)
		}
	case '{', '[':
		dst = append(dst, v[0])
		for i, child := range jsonstream.Children(v) {
			if v.Kind() == '{' && i%2 == 1 {
				dst = append(dst, ':')
			} else if i > 0 {
				dst = append(dst, ',')
			}
			dst = appendRenamed(dst, child, rename)
		}
		return append(dst, v[len(v)-1])
	}
	return append(dst, v...)
}

// A Scrubber removes from stored transactions the secrets that the release which stored them did not know.
type Scrubber struct{ forms Rewriter }

// NewScrubber returns a Scrubber for one goroutine.
func NewScrubber() *Scrubber {
	return &Scrubber{Rewriter{job: scrubJob, place: scrubPlace}}
}

// Scrub returns the transaction without its secrets, and whether it had any.
func (s *Scrubber) Scrub(t Transaction) (Transaction, bool) {
	clean := t
	clean.Form = s.forms.Form(t.Form)
	clean.Run = secret.Scrub(t.Run)
	clean.Rest = scrubMembers(t.Rest, asText)
	changed := clean.Form != t.Form || clean.Run != t.Run || clean.Rest != t.Rest
	for i, d := range t.Details {
		rest := scrubMembers(d.Rest, asStore)
		if rest != d.Rest {
			clean.Details = slices.Clone(clean.Details)
			clean.Details[i].Rest = rest
			changed = true
		}
	}
	return clean, changed
}

// ScrubDataset returns the name that a stored dataset would have if it were logged now.
func ScrubDataset(name string) string {
	scrubbed := secret.ScrubName(name)
	if scrubbed == name {
		return name
	}
	return naming.Dataset(scrubbed)
}

func scrubJob(j *Job, _ bool) []byte {
	members := scrubMembers(j.members, asTransaction)
	if members == j.members {
		return nil
	}
	return []byte("{" + members[1:] + "}")
}

// scrubPlace drops the keys that spell out a dataset's name along with a secret, as one of them may repeat it.
func scrubPlace(p *Place) *Place {
	name := ScrubDataset(p.Dataset)
	if name != p.Dataset || p.location == "" {
		return p.In(name)
	}
	for _, m := range membersOf(raw("{" + p.location[1:] + "}")) {
		if secret.ScrubName(unquote(m.value)) != unquote(m.value) {
			q := *p
			q.location = ""
			return &q
		}
	}
	return p
}

// scrubMembers takes members that are each behind a comma. Without a secret, they keep their spelling.
func scrubMembers(members string, how treatment) string {
	if members == "" {
		return ""
	}
	object := raw("{" + members[1:] + "}")
	scrubbed, err := appendMembers(nil, membersOf(object), how, 0)
	if err != nil || string(scrubbed) == members {
		return members
	}
	respelled, err := appendMembers(nil, membersOf(object), asData, 0)
	if err != nil || bytes.Equal(scrubbed, respelled) {
		return members
	}
	return string(scrubbed)
}
