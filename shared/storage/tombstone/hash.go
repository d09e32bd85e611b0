package tombstone

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"etlog/shared/lineage"
	"etlog/shared/lineage/subject"
)

// Key is the random key of some hashes.
type Key [16]byte

// NewKey returns a key that no log has.
func NewKey() (key Key) {
	_, _ = rand.Read(key[:]) // it never fails
	return key
}

// Pseudonym returns what stands for a subject's key in a name.
func (k Key) Pseudonym(key string) string {
	return fmt.Sprintf("forgotten_%012x", k.hasher().sum(pseudonyms, key)>>16)
}

// A hasher computes keyed hashes: the first half of one AES block, over the digests of a scope and of a text.
// Ingest hashes every record of a backfill, and that takes a tenth of the time of an HMAC.
// Hashes are stored, so how they are computed must not change. A hasher serves one goroutine.
type hasher struct {
	cipher cipher.Block
	block  [aes.BlockSize]byte
}

func (k Key) hasher() *hasher {
	block, _ := aes.NewCipher(k[:]) // it fails only on a key of another length
	return &hasher{cipher: block}
}

// A scope says what a hashed text is.
type scope uint64

func scopeOf(parts ...string) scope { return scope(xxhash.Sum64String(strings.Join(parts, "\xff"))) }

var (
	wholeDatasets = scopeOf("dataset")
	// datasetsWithRecords lets ingest pass over the records of all other datasets.
	datasetsWithRecords = scopeOf("records")
	sheetNames          = scopeOf("sheet")
	// Words are the keys that give a reject away, and nameKeys those that are replaced in names as well.
	words      = scopeOf("word")
	nameKeys   = scopeOf("name")
	rejects    = scopeOf("reject")
	pseudonyms = scopeOf("pseudonym")
)

// recordScope is that of a dataset's records under one addressing. Without one, they are its whole sheets.
func recordScope(dataset string, p *lineage.Place) scope {
	return scopeOf("record", dataset, strings.ToLower(p.Addressing()))
}

func (h *hasher) sum(s scope, text string) uint64 { return h.sumDigest(s, xxhash.Sum64String(text)) }

func (h *hasher) sumDigest(s scope, digest uint64) uint64 {
	binary.BigEndian.PutUint64(h.block[:], uint64(s))
	binary.BigEndian.PutUint64(h.block[8:], digest)
	h.cipher.Encrypt(h.block[:], h.block[:])
	return binary.BigEndian.Uint64(h.block[:])
}

func (h *hasher) sheet(p *lineage.Place) uint64 {
	if p.Sheet() == "" {
		return 0
	}
	return h.sum(sheetNames, p.Sheet())
}

// A RejectDigest stands for the text of a reject, which may be long.
type RejectDigest uint64

// DigestReject returns the digest of a reject's text.
func DigestReject(text string) RejectDigest { return RejectDigest(xxhash.Sum64String(text)) }

// maxBatchBytes keeps a page, which can hold two batches of that size, within an item.
const maxBatchBytes = 64 << 10

func (b *Batch) size() int {
	const overhead, perPosition = 200, 16
	size := overhead + len(b.Revision) + len(b.Hashes)
	for _, p := range b.Positions {
		size += perPosition + len(p.Record)
	}
	return size
}

// A batcher sorts hashes into batches.
type batcher struct {
	*hasher
	blank Batch
	all   []*Batch
	open  map[batchID]*Batch
	added map[*Batch]map[uint64]bool
}

type batchID struct {
	period   subject.Period
	revision string
}

func batchesOf(key Key, erased lineage.Time, subjects []*subject.Subject, texts []RejectDigest) []Batch {
	b := batcher{hasher: key.hasher(), blank: Batch{Key: key, Erased: erased}, open: map[batchID]*Batch{}, added: map[*Batch]map[uint64]bool{}}
	for _, s := range subjects {
		b.addSubject(s)
	}
	for _, digest := range texts {
		b.add(batchID{period: subject.Always}, b.sumDigest(rejects, uint64(digest)))
	}
	batches := make([]Batch, len(b.all))
	for i, batch := range b.all {
		slices.Sort(batch.WordLengths)
		batches[i] = *batch
	}
	return batches
}

// batch returns one that has room.
func (b *batcher) batch(id batchID) *Batch {
	const maxPositions = 1000
	open := b.open[id]
	if open == nil || len(open.Positions) >= maxPositions || len(open.Hashes) >= maxBatchBytes {
		open = new(b.blank)
		open.Period, open.Revision = id.period, id.revision
		b.open[id], b.added[open] = open, map[uint64]bool{}
		b.all = append(b.all, open)
	}
	return open
}

func (b *batcher) add(id batchID, hash uint64) *Batch {
	batch := b.batch(id)
	if !b.added[batch][hash] {
		b.added[batch][hash] = true
		batch.Hashes = binary.BigEndian.AppendUint64(batch.Hashes, hash)
	}
	return batch
}

func (b *batcher) addSubject(s *subject.Subject) {
	id := batchID{s.Period, s.Revision}
	for _, name := range slices.Compact(append([]string{s.Dataset}, s.Names...)) {
		if !s.HasRecords() {
			b.add(id, b.sum(wholeDatasets, name))
			continue
		}
		batch := b.add(id, b.sum(datasetsWithRecords, name))
		scope := recordScope(name, s.Place)
		switch {
		case s.Address == lineage.Whole:
			b.add(id, b.sum(scope, s.Sheet()))
		case s.HasPositions():
			batch.Positions = append(batch.Positions, positions{b.sum(scope, ""), b.sheet(s.Place), s.Record})
		default:
			for record := range s.EachRecord {
				b.add(id, b.sum(scope, record.KeyText()))
			}
		}
	}
	for _, key := range s.LoneKeys() {
		scope := words
		if slices.Contains(s.NameKeys, key) {
			scope = nameKeys
		}
		for _, spelling := range subject.Spellings(key) {
			batch := b.add(id, b.sum(scope, spelling))
			if !slices.Contains(batch.WordLengths, len(spelling)) {
				batch.WordLengths = append(batch.WordLengths, len(spelling))
			}
		}
	}
}
