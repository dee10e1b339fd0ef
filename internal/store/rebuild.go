package store

import (
	"context"
	"database/sql"
)

// Report is what Verify or Rebuild found.
type Report struct{}

func (s *Store) rebuild(ctx context.Context) (*Report, error) {
	m := marker{Format, randomName()}
	if err := s.objects.Put(ctx, markerObject, m.bytes()); err != nil {
		return nil, err
	}
	return nil, s.exclusively(ctx, func(tx *sql.Tx) error { return execAll(ctx, tx, []any{m.ID}, "UPDATE meta SET store = $1") })
}

// Collected is what Collect did.
type Collected struct {
	FreedBytes int64 `json:"freed_bytes"`
}

// Collect frees the space of what no attempt needs.
func (s *Store) Collect(context.Context) (*Collected, error) { return &Collected{}, nil }

// Delete implements archive.Writer.
func (p *Project) Delete(ctx context.Context, id string) error { return p.Forget(ctx, id) }
