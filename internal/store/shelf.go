package store

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"evidence/internal/store/pack"
)

// shelfLimit is how much a shelf holds before it lets go of everything.
const shelfLimit = 64 << 20

// shelf opens packs for one operation and keeps them while they fit. Nothing is kept between operations,
// so each one meets the bytes that are really stored.
type shelf struct {
	ctx   context.Context
	store *Store

	mu    sync.Mutex
	packs map[string]func() (*pack.Pack, error)
	held  int64
}

func (s *Store) newShelf(ctx context.Context) *shelf { return &shelf{ctx: ctx, store: s} }

// open returns the named pack.
func (s *shelf) open(name string) (*pack.Pack, error) {
	s.mu.Lock()
	load := s.packs[name]
	if load == nil {
		if s.packs == nil || s.held > shelfLimit {
			s.packs, s.held = map[string]func() (*pack.Pack, error){}, 0
		}
		load = sync.OnceValues(func() (*pack.Pack, error) { return s.fetch(name) })
		s.packs[name] = load
	}
	s.mu.Unlock()
	return load()
}

func (s *shelf) fetch(name string) (*pack.Pack, error) {
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	object, err := s.store.get(s.ctx, name)
	if err != nil {
		return nil, err
	}
	opened, err := pack.Open(name, object, s.open)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held += int64(len(object)) + opened.OwnLoad()
	return opened, nil
}

// openWithBases also fetches the pack's bases, side by side, since a bucket answers slowly.
func (s *shelf) openWithBases(name string) (*pack.Pack, []*pack.Pack, error) {
	opened, err := s.open(name)
	if err != nil {
		return nil, nil, err
	}
	bases := make([]*pack.Pack, len(opened.Bases))
	var group errgroup.Group
	for i, base := range opened.Bases {
		group.Go(func() (err error) {
			bases[i], err = s.open(base)
			return err
		})
	}
	return opened, bases, group.Wait()
}

// openSound returns a pack only if no byte of it or of its bases has changed.
func (s *shelf) openSound(name string) (*pack.Pack, error) {
	opened, bases, err := s.openWithBases(name)
	if err != nil {
		return nil, err
	}
	for _, each := range append(bases, opened) {
		if err := each.Check(); err != nil {
			return nil, err
		}
	}
	return opened, nil
}
