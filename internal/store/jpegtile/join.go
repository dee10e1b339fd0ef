package jpegtile

import (
	"bytes"
	"encoding/binary"
	"sync"
)

// code is some bits and, in its low byte, how many. It is 0 for a symbol that the table lacks.
type code uint64

// with appends a value's bits.
func (c code) with(size byte, bits uint32) code {
	if c == 0 {
		return 0
	}
	return (c>>8<<size|code(bits)&(1<<size-1))<<8 | (c&0xff + code(size))
}

// encoder holds one Huffman table's codes.
type encoder struct {
	symbols [256]code
	// tokens holds the code with its value for each one-byte token.
	tokens [256]code
}

func (e *encoder) set(table huffman) {
	*e = encoder{}
	table.each(func(symbol byte, bits uint32, length int) { e.symbols[symbol] = code(bits)<<8 | code(length) })
	for token, m := range meanings {
		if m.length == 1 {
			e.tokens[token] = e.symbols[m.symbol].with(m.symbol&15, uint32(m.bits))
		}
	}
	e.tokens[tokenZeros] = e.symbols[symbolZeros]
}

// bitWriter is passed by value, so that it stays in registers.
type bitWriter struct {
	pending uint64
	count   uint // how many bits are pending: fewer than 8
	length  int  // how many bytes are complete
}

// write needs eight bytes of room in scan. It stores without a branch, complete or not.
func (w bitWriter) write(scan []byte, c code) bitWriter {
	pending, count := w.pending<<(c&63)|uint64(c>>8), w.count+uint(c&63)
	binary.BigEndian.PutUint64(scan[w.length:], pending<<(-count&63))
	return bitWriter{pending, count & 7, w.length + int(count>>3)}
}

// joiner writes tiles as a JPEG's scan.
type joiner struct {
	encoders [8]encoder
	scan     []byte
	writer   bitWriter
}

var joiners = sync.Pool{New: func() any { return new(joiner) }}

// join undoes cut. Size is that of the JPEG.
func join(head, tail []byte, tiles [][]byte, ids []uint32, size int) ([]byte, error) {
	l, err := parseLayout(head)
	if err != nil || l.tiles != len(ids) {
		return nil, errMalformed
	}
	j := joiners.Get().(*joiner)
	defer joiners.Put(j)
	for i, table := range l.tables {
		if table.counts != nil {
			j.encoders[i].set(table)
		}
	}
	j.writer = bitWriter{}
	var dc [maxComponents]int32
	for _, id := range ids {
		tile, ok := tiles[id], false
		// No byte of a tile gives more than four of the scan.
		if room := j.writer.length + 4*len(tile) + 16; room > len(j.scan) {
			j.scan = append(j.scan, make([]byte, room)...)
		}
		for i := range l.blocks {
			if tile, ok = j.joinBlock(tile, &l.blocks[i], &dc[l.blocks[i].component]); !ok || j.writer.length > size {
				return nil, errMalformed
			}
		}
	}
	scan := j.scan[:j.writer.write(j.scan, 0x7f<<8|7).length] // the last byte is filled with ones
	return append(appendStuffed(append(make([]byte, 0, size), head...), scan), tail...), nil
}

func appendStuffed(jpeg, scan []byte) []byte {
	for {
		i := bytes.IndexByte(scan, 0xff)
		if i < 0 {
			return append(jpeg, scan...)
		}
		jpeg, scan = append(append(jpeg, scan[:i+1]...), 0), scan[i+1:]
	}
}

// joinBlock writes the block at the start of tile, and returns the rest.
func (j *joiner) joinBlock(tile []byte, b *block, dc *int32) ([]byte, bool) {
	size, bits, length := readCoefficient(tile)
	if length == 0 && (len(tile) == 0 || tile[0] != tokenBlock) {
		return nil, false
	}
	value := valueOf(size, bits)
	if b.first {
		value -= *dc
		size, bits = bitsOf(value)
	}
	if size > 15 {
		return nil, false
	}
	*dc += value
	scan := j.scan
	w := j.writer.write(scan, j.encoders[b.dc].symbols[size].with(size, bits))

	ac := &j.encoders[b.ac]
	for i := max(length, 1); i < len(tile); i++ {
		token := tile[i]
		c := ac.tokens[token]
		if c == 0 {
			if token <= tokenBlock {
				j.writer = w.write(scan, ac.symbols[symbolEndOfBlock])
				return tile[i+1:], true
			}
			symbol, bits, length := readCoefficient(tile[i:])
			if length == 0 {
				j.writer = w
				return tile[i+1:], token == tokenFull
			}
			c, i = ac.symbols[symbol].with(symbol&15, bits), i+length-1
		}
		w = w.write(scan, c)
	}
	return nil, false
}
