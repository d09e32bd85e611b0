package lineage

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"etlog/shared/lineage/jsonstream"
)

// The limits of `each`.
const (
	// MaxEach is how many transactions one value may stand for.
	MaxEach = 100_000
	// MaxBodyRows is how many the values with `each` of one body may stand for together.
	MaxBodyRows = 1_000_000

	maxEachStores = 20 * MaxEach // over all its transactions
	maxEachBytes  = 64 << 20     // of the text that they do not share
)

// A series is one list or range of `each`, and the place in the scanned transaction that takes its values.
type series struct {
	field  string // its path, for messages
	slot   func() *member
	list   []raw
	ranges []span // in place of a list
	length int
	// outsideStores marks a series of one of varyingWords.
	outsideStores bool

	position uint64 // the next value's offset in ranges[0]
	digits   []byte
}

// advance puts the next value in the slot.
func (s *series) advance(slot *member) {
	if s.list != nil {
		slot.value, s.list = s.list[0], s.list[1:]
		return
	}
	n := s.ranges[0].lo + s.position
	s.digits = strconv.AppendUint(s.digits[:0], n, 10)
	slot.value = s.digits
	s.position++
	if n == s.ranges[0].hi {
		s.ranges, s.position = s.ranges[1:], 0
	}
}

var (
	errSeries  = errors.New(`must be a list, or ranges such as "2-4,7"`)
	errTooMany = fmt.Errorf("has more than %d values, the limit: split it", MaxEach)
)

// seriesOf reads a list, or ranges. Those keep their order, and are not merged.
func seriesOf(v raw) (*series, error) {
	s := new(series)
	if v.Kind() == '[' {
		s.list = jsonstream.Children(v)
		s.length = len(s.list)
		return s, s.checkLength()
	}
	text, err := textOf(v)
	if err != nil {
		return nil, errSeries
	}
	for part := range strings.SplitSeq(text, ",") {
		r, ok := parseSpan(part)
		if !ok || r.check(0) != nil {
			return nil, badValue(v, errSeries)
		}
		s.ranges = append(s.ranges, r)
		s.length += int(min(r.hi-r.lo, MaxEach)) + 1
	}
	return s, s.checkLength()
}

func (s *series) checkLength() error {
	if s.length > MaxEach {
		return errTooMany
	}
	return nil
}

// eachOf returns the value of `each` in what was last scanned, or nil.
func (s *skeleton) eachOf() raw {
	for _, m := range s.top {
		if m.word == wEach {
			return m.value
		}
	}
	return nil
}

// bindEach reads `each`, and gives every series a slot in the skeleton. All have the same length.
func (s *skeleton) bindEach(each raw) (all []*series, err error) {
	for _, m := range membersOf(each) {
		var bound []*series
		switch {
		case m.blank():
		case m.word == wSource:
			bound, err = s.bindSide(Source, m.value)
		case m.word == wTarget:
			bound, err = s.bindSide(Target, m.value)
		case varyingWords.has(m.word):
			bound, err = bind(&s.top, m, "")
		default:
			err = at(unquote(m.name), errors.New("cannot vary: only source, target, timestamp, started, ordinal and run can"))
		}
		if err != nil {
			return nil, err
		}
		all = append(all, bound...)
	}
	if len(all) == 0 {
		return nil, errors.New(`needs a list or range, as in {"target": {"row": {"id": [38, 39]}}}`)
	}
	for _, other := range all {
		if other.length != all[0].length {
			return nil, at(other.field, fmt.Errorf("has %d values, but %s has %d", other.length, all[0].field, all[0].length))
		}
	}
	return all, nil
}

func (s *skeleton) bindSide(side Side, v raw) (all []*series, err error) {
	stores, entries := s.stores[side], elements(v)
	if len(entries) != len(stores) {
		return nil, at(side.String(), fmt.Errorf("must have an entry for each of the %d stores, with null for one that does not vary", len(stores)))
	}
	for i, entry := range entries {
		bound, err := stores[i].bindRecords(entry, stores[i].path(side, i)+".")
		if err != nil {
			return nil, err
		}
		all = append(all, bound...)
	}
	return all, nil
}

func (s *storeText) bindRecords(entry raw, path string) (all []*series, err error) {
	if entry.Kind() == 'n' {
		return nil, nil
	}
	if entry.Kind() != '{' {
		return nil, at(strings.TrimSuffix(path, "."), errors.New(`must be an object, such as {"line": "2-4"}`))
	}
	for _, m := range membersOf(entry) {
		var bound []*series
		switch {
		case placeWords.has(m.word):
			err = at(path+m.word.String(), errors.New("cannot vary: only records and values can"))
		case m.word == wRow && m.value.Kind() == '{':
			bound, err = s.bindRow(m, path+"row.")
		default:
			bound, err = bind(&s.members, m, path)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, bound...)
	}
	return all, nil
}

// bindRow adds the key columns that vary to those that the store has itself.
func (s *storeText) bindRow(row member, path string) (all []*series, err error) {
	if !slices.ContainsFunc(s.members, func(m member) bool { return m.word == wRow }) {
		s.members = append(slices.Clip(s.members), member{row.name, anObject, wRow})
	}
	for _, column := range membersOf(row.value) {
		bound, err := bind(&s.row, member{name: column.name, value: column.value}, path)
		if err != nil {
			return nil, err
		}
		all = append(all, bound...)
	}
	return all, nil
}

// bind adds a member whose value comes from a series. The parser then finds any that is given twice.
func bind(members *[]member, m member, path string) ([]*series, error) {
	s, err := seriesOf(m.value)
	if err != nil {
		return nil, at(path+unquote(m.name), err)
	}
	// A line that is null would make another form. A key column or a value may be null.
	if (recordWords | varyingWords).has(m.word) {
		if i := slices.IndexFunc(s.list, func(v raw) bool { return member{value: v, word: m.word}.blank() }); i >= 0 {
			return nil, at(fmt.Sprintf("%s%s[%d]", path, m.word, i), errors.New("is empty"))
		}
	}
	index := len(*members)
	*members = append(slices.Clip(*members), m)
	s.field = path + unquote(m.name)
	s.outsideStores = path == ""
	s.slot = func() *member { return &(*members)[index] }
	return []*series{s}, nil
}

// expand puts the transactions that the scanned value stands for in p.parsed, if they are no more than room.
func (p *Parser) expand(each raw, received Time, room int) error {
	p.parsed = p.parsed[:0]
	all, err := p.bindEach(each)
	if err != nil {
		return at("each", err)
	}
	rows := all[0].length
	switch {
	case rows == 0:
		return nil
	case rows > room:
		return at("each", fmt.Errorf("takes its body past %d rows, the limit: send it in another", MaxBodyRows))
	case rows*(len(p.stores[Source])+len(p.stores[Target])) > maxEachStores:
		return at("each", fmt.Errorf("stands for more than %d stores, the limit: split it", maxEachStores))
	}

	slots := make([]*member, len(all))
	for i, s := range all {
		slots[i] = s.slot()
		s.advance(slots[i])
	}
	first, err := p.transaction(received)
	if err != nil {
		return err
	}
	if rows*first.DetailSize() > maxEachBytes {
		return at("each", fmt.Errorf("repeats more than %d MB, the limit: split it", maxEachBytes>>20))
	}

	p.parsed = append(slices.Grow(p.parsed, rows), first)
	for n := 1; n < rows; n++ {
		t := first
		if first.Ordinal != NoOrdinal {
			t.Ordinal += int64(n)
		}
		if err := p.nextRow(&t, all, slots); err != nil {
			return at(fmt.Sprintf("each[%d]", n), err)
		}
		p.parsed = append(p.parsed, t)
	}
	return nil
}

// nextRow gives a copy of the first transaction the next value of every series.
func (p *Parser) nextRow(t *Transaction, all []*series, slots []*member) error {
	for i, s := range all {
		s.advance(slots[i])
		if s.outsideStores {
			if err := p.setVarying(t, *slots[i]); err != nil {
				return at(s.field, err)
			}
		}
	}
	return p.fill(t, p.lastTemplate)
}

// Rows returns how many transactions a value stands for. One that is invalid counts as one.
func Rows(value []byte) int {
	var s skeleton
	if raw(value).Kind() != '{' || s.scan(jsonstream.NewDecoder(value)) != nil || s.eachOf() == nil {
		return 1
	}
	all, err := s.bindEach(s.eachOf())
	if err != nil {
		return 1
	}
	return all[0].length
}
