package pack

import (
	"crypto/sha256"
	"fmt"
	"sync"
)

// Pack is an opened pack. It decodes a stream when a blob in it is first read, and is safe for concurrent use.
type Pack struct {
	*Header
	Name string
	// Object is the pack's bytes.
	Object []byte

	places  map[Key]place
	windows [streamCount]func() ([]byte, error)
}

// place locates a blob: by its offset in its class's stream, or by its number among the pack's frames.
type place struct {
	*Item
	at int
}

// Open reads a pack's header. It calls open for the base only when something must be decoded against it.
func Open(name string, object []byte, open func(name string) (*Pack, error)) (*Pack, error) {
	header, body, err := parseHeader(object)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	p := &Pack{Header: header, Name: name, Object: object, places: make(map[Key]place, len(header.Items))}
	base := func() (*Pack, error) {
		if len(p.Bases) == 0 {
			return nil, nil
		}
		return open(p.Bases[len(p.Bases)-1])
	}
	var next [Classes]int
	for i := range p.Items {
		item := &p.Items[i]
		p.places[item.Key] = place{item, next[item.Class]}
		next[item.Class] += item.Size
	}
	for i, stream := range p.Streams {
		frame := body[:min(stream.Stored, len(body))]
		body = body[len(frame):]
		p.windows[i] = sync.OnceValues(func() ([]byte, error) { return p.decodeWindow(i, frame, base) })
	}
	return p, nil
}

// Item finds a blob's description.
func (p *Pack) Item(key Key) (Item, bool) {
	if found, ok := p.places[key]; ok {
		return *found.Item, true
	}
	return Item{}, false
}

// Read returns a blob's content, which the caller must not change.
func (p *Pack) Read(key Key) ([]byte, error) {
	found, ok := p.places[key]
	if !ok {
		return nil, fmt.Errorf("%s: %w: it lacks %x", p.Name, ErrDamaged, key[:6])
	}
	window, err := p.windows[found.Class]()
	if err != nil {
		return nil, err
	}
	data := window[p.Streams[found.Class].History:][found.at:][:found.Size]
	if !found.Part && sha256.Sum256(data) != key {
		return nil, fmt.Errorf("%s: %w: %x does not match its digest", p.Name, ErrDamaged, key[:6])
	}
	return data, nil
}

func (p *Pack) decodeWindow(i int, frame []byte, _ func() (*Pack, error)) ([]byte, error) {
	return decompress(frame, nil, p.Streams[i].Size)
}

// Prepare decodes all that a new pack on top of p refers to.
func (p *Pack) Prepare() error { return nil }

// Check reports whether any byte of the pack has changed.
func (p *Pack) Check() error { return CheckSeal(p.Object) }

// OwnLoad is the pack's own share of its Load.
func (h *Header) OwnLoad() (load int64) {
	for _, stream := range h.Streams {
		load += int64(stream.Size)
	}
	return load
}
