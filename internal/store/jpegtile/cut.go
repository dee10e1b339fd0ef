package jpegtile

import (
	"bytes"
	"encoding/binary"
)

const (
	quickBits = 10
	// slack is more than one block can read past the end of a scan before that is noticed.
	slack = 64*4 + 16
)

// decoder finds the symbol at the top of a word.
type decoder struct {
	// quick holds length<<8|symbol for the codes of up to quickBits bits, by every word that starts with them.
	quick [1 << quickBits]uint16
	long  []longCode
}

type longCode struct {
	code   uint32
	length int
	symbol byte
}

func (d *decoder) set(table huffman) {
	d.quick, d.long = [1 << quickBits]uint16{}, d.long[:0]
	table.each(func(symbol byte, code uint32, length int) {
		if length > quickBits {
			d.long = append(d.long, longCode{code, length, symbol})
			return
		}
		span := d.quick[code<<(quickBits-length) : (code+1)<<(quickBits-length)]
		for i := range span {
			span[i] = uint16(length)<<8 | uint16(symbol)
		}
	})
}

// slow returns what quick would for a long code, or 0 if no code matches.
func (d *decoder) slow(word uint64) uint16 {
	for _, c := range d.long {
		if uint32(word>>(64-c.length)) == c.code {
			return uint16(c.length)<<8 | uint16(c.symbol)
		}
	}
	return 0
}

// cutter cuts JPEGs into tiles, reusing its memory.
type cutter struct {
	decoders [8]decoder
	scan     []byte
	// tiles holds the last picture's tiles, and ends says where each stops.
	tiles []byte
	ends  []int
}

// cut fills in tiles and ends, and returns what precedes and what follows the scan's data.
func (c *cutter) cut(jpeg []byte) (head, tail []byte, err error) {
	l, err := parseLayout(jpeg)
	if err != nil {
		return nil, nil, err
	}
	for i, table := range l.tables {
		c.decoders[i].set(table)
	}
	tail = c.unstuff(jpeg[l.head:])
	end := uint(len(c.scan)) * 8
	c.scan = append(c.scan, make([]byte, slack)...)
	c.tiles, c.ends = c.tiles[:0], c.ends[:0]
	var at uint
	var dc [maxComponents]int32
	for range l.tiles {
		for i := range l.blocks {
			var ok bool
			if at, ok = c.cutBlock(at, &l.blocks[i], &dc[l.blocks[i].component]); !ok || at > end {
				return nil, nil, errUnsupported
			}
		}
		if last := len(c.tiles) - 1; c.tiles[last] == tokenBlock {
			c.tiles = c.tiles[:last]
		}
		c.tiles = append(c.tiles, tokenEnd)
		c.ends = append(c.ends, len(c.tiles))
	}
	if end-at >= 8 {
		return nil, nil, errUnsupported
	}
	return jpeg[:l.head], tail, nil
}

// unstuff copies the scan's data without the 0 that follows each 0xff, and returns the rest, from the next marker on.
func (c *cutter) unstuff(data []byte) []byte {
	c.scan = c.scan[:0]
	for {
		i := bytes.IndexByte(data, 0xff)
		if i < 0 {
			c.scan = append(c.scan, data...)
			return nil
		}
		if i+1 == len(data) || data[i+1] != 0 {
			c.scan = append(c.scan, data[:i]...)
			return data[i:]
		}
		c.scan, data = append(c.scan, data[:i+1]...), data[i+2:]
	}
}

// cutBlock spells the block at a bit of the scan, and returns the bit after it.
func (c *cutter) cutBlock(at uint, b *block, dc *int32) (uint, bool) {
	scan, tiles := c.scan, c.tiles
	word := binary.BigEndian.Uint64(scan[at>>3:]) << (at & 7)
	found := c.decoders[b.dc].quick[word>>(64-quickBits)]
	if found == 0 {
		found = c.decoders[b.dc].slow(word)
	}
	size, length := byte(found), uint(found>>8)
	if found == 0 || size > maxValueBits {
		return 0, false
	}
	bits := uint32(word << length >> 1 >> (63 - size))
	at += length + uint(size)
	*dc += valueOf(size, bits)
	if b.first {
		size, bits = bitsOf(*dc)
	}
	switch {
	case size == 0:
		tiles = append(tiles, tokenBlock)
	case size > maxValueBits:
		return 0, false
	default:
		tiles = appendCoefficient(tiles, size, bits)
	}

	ac := &c.decoders[b.ac]
	for k := 1; k < 64; {
		word = binary.BigEndian.Uint64(scan[at>>3:]) << (at & 7)
		if found = ac.quick[word>>(64-quickBits)]; found == 0 {
			found = ac.slow(word)
		}
		symbol, length, size := byte(found), uint(found>>8)&31, uint(found&15)
		at += length + size
		k += int(symbol>>4) + 1
		bits := uint32(word << length >> 1 >> (63 - size))
		switch s := spellings[symbol]; {
		case s.length != 0:
			// This is appendCoefficient with no branch on the length, which cannot be predicted.
			tiles = append(tiles, s.first+byte(bits>>((s.length-1)*7&31)), marked|byte(bits))
			tiles = tiles[:len(tiles)-2+int(s.length)]
		case symbol == symbolEndOfBlock:
			c.tiles = append(tiles, tokenBlock)
			return at, found != 0
		case symbol == symbolZeros:
			tiles = append(tiles, tokenZeros)
		case size == 0 || size > maxValueBits:
			return 0, false
		default:
			tiles = appendCoefficient(tiles, symbol, bits)
		}
	}
	c.tiles = append(tiles, tokenFull)
	return at, true
}
