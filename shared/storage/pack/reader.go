package pack

import "encoding/binary"

// Reader takes binary content apart. Past the end or on nonsense it returns zeros, and Err says so,
// so that a decoder checks once.
type Reader struct {
	data []byte
	// An offset, unlike a shrinking slice, costs no write barrier.
	at     int
	broken bool
}

// NewReader reads content.
func NewReader(content []byte) Reader { return Reader{data: content} }

// Uint reads what binary.AppendUvarint wrote.
func (r *Reader) Uint() uint64 {
	if r.at < len(r.data) && r.data[r.at] < 0x80 {
		r.at++
		return uint64(r.data[r.at-1])
	}
	n, size := binary.Uvarint(r.data[r.at:])
	if size <= 0 {
		r.Fail()
		return 0
	}
	r.at += size
	return n
}

// Int reads what binary.AppendVarint wrote.
func (r *Reader) Int() int64 {
	n := r.Uint()
	return int64(n>>1) ^ -int64(n&1)
}

// Below reads a number that must be less than limit.
func (r *Reader) Below(limit int) int {
	n := r.Uint()
	if n >= uint64(limit) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Count reads the number of things that follow, each at least a byte long.
func (r *Reader) Count() int { return r.Below(len(r.data) - r.at) }

// Take reads n bytes.
func (r *Reader) Take(n int) []byte {
	if n > len(r.data)-r.at {
		r.Fail()
		return make([]byte, n)
	}
	r.at += n
	return r.data[r.at-n : r.at : r.at]
}

// Bytes reads what AppendBytes wrote.
func (r *Reader) Bytes() []byte { return r.Take(r.Count()) }

// AppendBytes appends text behind its length.
func AppendBytes[T string | []byte](dst []byte, text T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// Fail marks the content as damaged.
func (r *Reader) Fail() { r.at, r.broken = len(r.data), true }

// Err returns ErrDamaged if any read failed.
func (r *Reader) Err() error {
	if r.broken {
		return ErrDamaged
	}
	return nil
}
