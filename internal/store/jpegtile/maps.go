package jpegtile

import (
	mathbits "math/bits"

	"evidence/internal/store/wire"
)

// A map is its length and then steps. A step starts with count<<stepBits|kind, and adds that many tile numbers.
// Kinds below recentCount copy from the distance at that place among the recent ones.
const (
	recentCount = 4

	stepTile     = 4 // tiles with consecutive numbers; the first number follows
	stepFresh    = 5 // the next tiles that no map has used yet
	stepFrame    = 6 // a copy from the same place in an earlier frame; how many frames back follows
	stepDistance = 7 // a copy from anywhere; the distance follows
	stepBits     = 3

	// searchDepth is how many earlier uses of a pair of tiles are tried for a copy.
	searchDepth = 24
	pairBits    = 15
	// searchFrames is how many of its bases' frames a reel is searched against.
	searchFrames = 48
)

// recent holds the distances of the last copies, latest first.
type recent [recentCount]int

func (r *recent) use(distance int) {
	moved := distance
	for i := range r {
		if r[i], moved = moved, r[i]; moved == distance {
			return
		}
	}
}

type mapReader struct {
	wire.Reader
	reel   *Reel
	fresh  int
	recent recent
}

// readFrame appends one frame's map to the reel.
func (m *mapReader) readFrame() bool {
	r, length := m.reel, m.Number()
	at, end := len(r.maps), len(r.maps)+length
	if length > maxTiles || end > maxMapped {
		return false
	}
	r.starts, r.maps = append(r.starts, at), reserve(r.maps, length)[:end]
	for at < end {
		step := m.Number()
		kind, count := step&(1<<stepBits-1), step>>stepBits
		if count == 0 || count > end-at {
			return false
		}
		span := r.maps[at : at+count]
		if kind == stepFresh || kind == stepTile {
			first := m.fresh
			if kind == stepTile {
				first = m.Number()
			} else {
				m.fresh += count
			}
			if first+count > len(r.tiles) {
				return false
			}
			for i := range span {
				span[i] = uint32(first + i)
			}
		} else if distance := m.distance(kind); distance > 0 && distance <= at {
			// A copy may overlap what it writes, so it goes on from as much as is written so far.
			for done := 0; done < count; {
				done += copy(span[done:], r.maps[at-distance:at+done])
			}
			m.recent.use(distance)
		} else {
			return false
		}
		at += count
	}
	return !m.Failed
}

func (m *mapReader) distance(kind int) int {
	switch starts := m.reel.starts; kind {
	case stepDistance:
		return m.Number()
	case stepFrame:
		last := len(starts) - 1
		return starts[last] - starts[last-min(m.Number(), last)]
	}
	return m.recent[kind]
}

// mapWriter writes maps as steps, choosing each greedily.
type mapWriter struct {
	stream []byte
	// maps and starts begin with the last frames of the bases.
	maps   []uint32
	starts []int
	fresh  uint32
	recent recent

	// indexed is how much of maps the three indexes cover. They hold places in maps, plus one.
	indexed  int
	lastUse  []int32 // by tile
	lastPair []int32 // by the hash of two neighbouring tiles
	samePair []int32 // by place: the one before with the same hash
}

// step is a candidate: argument follows it if its kind takes one.
type step struct{ kind, argument, distance, count int }

// worth is how far a step gets for its bytes.
func (s step) worth() int {
	if s.kind < recentCount {
		return s.count * 4
	}
	return s.count*4 - 2 - (mathbits.Len(uint(s.argument))+6)/7*3
}

func pairHash(a, b uint32) uint32 { return (a*0x9e3779b1 ^ b*0x85ebca6b) >> (32 - pairBits) }

// writeFrame adds a frame's map. Tiles is how many tiles exist by now.
func (w *mapWriter) writeFrame(ids []uint32, tiles int) {
	at := len(w.maps)
	w.starts, w.maps = append(w.starts, at), append(reserve(w.maps, len(ids)), ids...)
	w.lastUse = append(w.lastUse, make([]int32, tiles-len(w.lastUse))...)
	w.samePair = reserve(w.samePair, len(w.maps)-len(w.samePair))[:len(w.maps)]
	w.stream = wire.AppendNumber(w.stream, len(ids))
	for at < len(w.maps) {
		s := step{kind: stepFresh}
		for ; at+s.count < len(w.maps) && w.maps[at+s.count] == w.fresh; w.fresh++ {
			s.count++
		}
		if s.count == 0 {
			s = w.bestStep(at)
		}
		if s.distance > 0 {
			w.recent.use(s.distance)
		}
		w.stream = wire.AppendNumber(w.stream, s.count<<stepBits|s.kind)
		if s.kind >= recentCount && s.kind != stepFresh {
			w.stream = wire.AppendNumber(w.stream, s.argument)
		}
		at += s.count
	}
}

func (w *mapWriter) index(end int) {
	for ; w.indexed < end; w.indexed++ {
		i := w.indexed
		w.lastUse[w.maps[i]] = int32(i + 1)
		// The inside of a run would crowd out every other place.
		if i == 0 || w.maps[i] != w.maps[i-1] || w.maps[i] != w.maps[i+1] {
			hash := pairHash(w.maps[i], w.maps[i+1])
			w.samePair[i], w.lastPair[hash] = w.lastPair[hash], int32(i+1)
		}
	}
}

// bestStep finds a step for the tile at a place, which is not a fresh one.
func (w *mapWriter) bestStep(at int) step {
	w.index(at)
	wanted := w.maps[at:]
	best := step{kind: stepTile, argument: int(wanted[0]), count: 1}
	for best.count < len(wanted) && wanted[best.count] == wanted[best.count-1]+1 && wanted[best.count] < w.fresh {
		best.count++
	}
	try := func(kind, argument, distance int) {
		if distance <= 0 || distance > at {
			return
		}
		s, source := step{kind: kind, argument: argument, distance: distance}, w.maps[at-distance:][:len(wanted)]
		if probe := max(best.count-3, 0); source[probe] != wanted[probe] {
			return
		}
		for s.count < len(wanted) && source[s.count] == wanted[s.count] {
			s.count++
		}
		if s.count > 0 && s.worth() > best.worth() {
			best = s
		}
	}
	for kind, distance := range w.recent {
		try(kind, 0, distance)
	}
	last := len(w.starts) - 1
	for back := 1; back <= min(last, 127) && best.count < len(wanted); back++ {
		try(stepFrame, back, w.starts[last]-w.starts[last-back])
	}
	distance := at + 1 - int(w.lastUse[wanted[0]])
	try(stepDistance, distance, distance)
	if len(wanted) > 1 {
		place := w.lastPair[pairHash(wanted[0], wanted[1])]
		for depth := 0; place > 0 && depth < searchDepth; depth, place = depth+1, w.samePair[place-1] {
			try(stepDistance, at+1-int(place), at+1-int(place))
		}
	}
	return best
}
