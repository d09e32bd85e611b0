package lineage

import "github.com/cespare/xxhash/v2"

// EncodedForm is a form as it is stored.
type EncodedForm struct {
	Job    string
	Places []string
	// Hash is equal for forms with the same texts, whichever parser made them. It is never stored.
	Hash uint64
}

// Encoded returns the texts of the form's job and places. They are made once, since every segment with the form needs them.
func (f *Form) Encoded() *EncodedForm {
	f.encodeOnce.Do(func() {
		var hash xxhash.Digest
		hash.ResetWithSeed(uint64(f.Sources))
		f.encoded.Job = f.Encode()
		_, _ = hash.WriteString(f.encoded.Job) // it cannot fail
		f.encoded.Places = make([]string, len(f.Places))
		for i, p := range f.Places {
			f.encoded.Places[i] = p.Encode()
			_, _ = hash.WriteString(f.encoded.Places[i])
		}
		f.encoded.Hash = hash.Sum64()
	})
	return &f.encoded
}
