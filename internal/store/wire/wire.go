// Package wire reads and writes what the codecs' streams are made of: LEB128 numbers,
// and fields, which are a number and that many bytes.
package wire

import "encoding/binary"

// AppendNumber writes a number.
func AppendNumber(dst []byte, value int) []byte { return binary.AppendUvarint(dst, uint64(value)) }

// AppendField writes a field.
func AppendField(dst, field []byte) []byte { return append(AppendNumber(dst, len(field)), field...) }

// Reader gives zero values for what is cut short or out of range, and remembers that it did.
type Reader struct {
	Rest   []byte
	Failed bool
}

// Number reads a number.
func (r *Reader) Number() int {
	value, length := binary.Uvarint(r.Rest)
	if length <= 0 || value > 1<<30 {
		r.Failed = true
		return 0
	}
	r.Rest = r.Rest[length:]
	return int(value)
}

// Take reads bytes.
func (r *Reader) Take(length int) (taken []byte) {
	if length > len(r.Rest) {
		r.Failed = true
		return nil
	}
	taken, r.Rest = r.Rest[:length], r.Rest[length:]
	return taken
}

// Field reads a field.
func (r *Reader) Field() []byte { return r.Take(r.Number()) }
