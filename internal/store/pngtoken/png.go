// Package pngtoken turns a PNG file into its deflate tokens and back, losslessly.
//
// Two screenshots that differ in one corner share no bytes, since deflate's bits shift and its Huffman tables change.
// Their literals and matches are nearly the same, though, so one compresses well against the other in that form.
// Going back needs no knowledge of the compressor that made the file.
package pngtoken

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
)

const (
	signature = "\x89PNG\r\n\x1a\n"
	// chunkOverhead is a chunk's length, type and checksum.
	chunkOverhead = 12
	zlibHeader    = 2
)

var (
	errUnsupported = errors.New("not a well-formed PNG")
	errMalformed   = errors.New("malformed tokens")
)

// Encode appends a PNG's tokens to dst.
// An unusual file can be accepted and yet decode differently, so the caller compares.
func Encode(dst, png []byte) ([]byte, error) {
	if len(png) < len(signature) || string(png[:len(signature)]) != signature {
		return nil, errUnsupported
	}
	var image, lengths []byte
	start, at := 0, len(signature)
	for len(png)-at >= chunkOverhead {
		length := int64(binary.BigEndian.Uint32(png[at:]))
		isImage := string(png[at+4:at+8]) == "IDAT"
		if length > int64(len(png)-at-chunkOverhead) || start > 0 && !isImage {
			break
		}
		if isImage {
			if start == 0 {
				start = at
			}
			image, lengths = append(image, png[at+8:at+8+int(length)]...), binary.AppendUvarint(lengths, uint64(length))
		}
		at += chunkOverhead + int(length)
	}
	if len(image) < zlibHeader {
		return nil, errUnsupported
	}
	tokens, trailer, err := tokenize(image[zlibHeader:])
	if err != nil {
		return nil, err
	}
	for _, field := range [][]byte{png[:start], png[at:], lengths, image[:zlibHeader], trailer} {
		dst = appendField(dst, field)
	}
	return append(dst, tokens...), nil
}

// Decode undoes Encode.
func Decode(encoded []byte) ([]byte, error) {
	in := &fields{rest: encoded}
	head, tail, lengths, header, trailer := in.field(), in.field(), &fields{rest: in.field()}, in.field(), in.field()
	image, err := detokenize(append([]byte(nil), header...), in)
	if err != nil {
		return nil, err
	}
	chunks := &fields{rest: append(image, trailer...)}
	png := append(make([]byte, 0, len(head)+len(chunks.rest)+len(lengths.rest)*chunkOverhead+len(tail)), head...)
	for len(lengths.rest) > 0 && !lengths.failed {
		data := chunks.take(lengths.number())
		png = append(append(binary.BigEndian.AppendUint32(png, uint32(len(data))), "IDAT"...), data...)
		png = binary.BigEndian.AppendUint32(png, crc32.ChecksumIEEE(png[len(png)-len(data)-4:]))
	}
	if in.failed || lengths.failed || chunks.failed {
		return nil, errMalformed
	}
	return append(png, tail...), nil
}

func appendField(dst, field []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(field))), field...)
}

// fields reads numbers and strings of bytes, and remembers if any was cut short.
type fields struct {
	rest   []byte
	failed bool
}

func (f *fields) number() int {
	value, length := binary.Uvarint(f.rest)
	if length <= 0 || value > 1<<30 {
		f.failed = true
		return 0
	}
	f.rest = f.rest[length:]
	return int(value)
}

func (f *fields) take(length int) (taken []byte) {
	if length > len(f.rest) {
		f.failed = true
		return nil
	}
	taken, f.rest = f.rest[:length], f.rest[length:]
	return taken
}

func (f *fields) field() []byte { return f.take(f.number()) }
