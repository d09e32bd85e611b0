package lineage

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
)

// ID identifies a transaction by what it means, so that every spelling of it has the same one.
type ID [16]byte

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// ID hashes the transaction. It is never stored, so what goes into it must not change.
func (t *Transaction) ID() ID { return t.idIn(make([]byte, 0, 1024)) }

// idIn is ID with an empty buffer for the text that it hashes.
func (t *Transaction) idIn(text []byte) ID {
	if t.FromSQL != nil {
		t = t.asLogged()
	}
	for _, n := range [...]int64{int64(t.Time), int64(t.Started), t.Ordinal} {
		text = binary.BigEndian.AppendUint64(text, uint64(n))
	}
	text = append(append(append(appendMemberText(text, wRun, t.Run), t.content...), t.columnNames...), t.Rest...)
	for _, side := range [...]Side{Source, Target} {
		from, to := t.Bounds(side)
		text = append(text, 0)
		if to-from == 1 {
			text = t.appendContent(text, from)
			continue
		}
		stores := make([][]byte, 0, to-from)
		for i := from; i < to; i++ {
			stores = append(stores, t.appendContent(nil, i))
		}
		slices.SortFunc(stores, bytes.Compare)
		for i, store := range slices.CompactFunc(stores, bytes.Equal) {
			if i > 0 {
				text = append(text, 1)
			}
			text = append(text, store...)
		}
	}
	sum := sha256.Sum256(text)
	return ID(sum[:16])
}

// appendContent appends all that a store says, however it was spelled, and what `columns` says of it.
// JSON holds no bytes below 3, so those keep line 1, column 23 apart from line 12, column 3.
func (t *Transaction) appendContent(dst []byte, i int) []byte {
	s := t.Store(i)
	dst = append(append(append(dst, s.head...), s.layoutID...), 2)
	dst = append(append(s.appendRecordID(dst, s.keyContent, bare), 2), s.fieldsContent...)
	dst = append(append(dst, 2), withMember(s.Rest, s.revision)...)
	dst = t.appendMatches(dst, s.MatchedOn)
	if t.columns != nil && i < t.Sources {
		dst = append(append(dst, 2), t.feeds()[i]...)
	}
	return dst
}

// feeds says for each source which of its fields made which target fields, so that neither the order
// of the sources nor the spelling of a field matters.
func (f *Form) feeds() []string {
	f.feedsOnce.Do(func() {
		wires := make([][]string, f.Sources)
		for n, c := range f.columns {
			for _, in := range c.inputs {
				i := max(in.source, 0)
				field, ok := f.Places[i].contentOfFields(in.field)
				if !ok {
					field = bare(in.field)
				}
				wires[i] = append(wires[i], strconv.Itoa(n)+in.label()+"\n"+field)
			}
		}
		for _, list := range wires {
			slices.Sort(list)
			f.fed = append(f.fed, strings.Join(slices.Compact(list), "\n"))
		}
	})
	return f.fed
}
