package store

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"evidence/internal/archive"
	"evidence/internal/attempt"
)

// fewTests is how many tests a search may match before walking all attempts by time beats sorting theirs.
const fewTests = 20

// Attempts implements archive.Reader.
func (p *Project) Attempts(ctx context.Context, filter archive.Filter) ([]attempt.Summary, error) {
	query, args, err := p.attemptsQuery(ctx, filter)
	if err != nil {
		return nil, err
	}
	summaries := []attempt.Summary{}
	var text []byte
	err = eachRow(ctx, p.store.db.Pool(), query, args, []any{&text}, func() error {
		var summary attempt.Summary
		if err := json.Unmarshal(text, &summary); err != nil {
			return fmt.Errorf("the index is %w: %w", ErrDamaged, err)
		}
		summaries = append(summaries, summary)
		return nil
	})
	if len(summaries) == 0 {
		p.listedNothing.Store(true)
	}
	return summaries, explain(err)
}

// condition is a test on a column that has an index.
type condition struct{ column, test string }

// attemptsQuery leaves the planner one index, the narrowest: it has no statistics to choose by.
func (p *Project) attemptsQuery(ctx context.Context, f archive.Filter) (string, arguments, error) {
	args := arguments{p.name}
	var indexed []condition // narrowest first
	if f.ReplayOf != "" {
		indexed = append(indexed, condition{"replay_of", "= " + args.add(column(f.ReplayOf))})
	}
	if f.Run != "" {
		indexed = append(indexed, condition{"run", "= " + args.add(column(f.Run))})
	}
	if f.Build != "" {
		indexed = append(indexed, condition{"build", "= (SELECT id FROM builds WHERE project = " + thisProject + " AND name = " + args.add(column(f.Build)) + ")"})
	}
	if f.TestID != "" {
		indexed = append(indexed, condition{"test", "= (SELECT id FROM tests WHERE project = " + thisProject + " AND name = " + args.add(column(f.TestID)) + ")"})
	}
	indexed = append(indexed, condition{"project", "= " + thisProject})
	if f.Test != "" {
		tests, err := p.searchTests(ctx, f.Test)
		if err != nil {
			return "", nil, err
		}
		at := len(indexed)
		if len(tests) <= fewTests {
			at--
		}
		indexed = slices.Insert(indexed, at, condition{"test", "IN (" + joinNumbers(tests, ",") + ")"})
	}
	where := plainConditions(f, &args)
	for i, c := range indexed {
		if i > 0 {
			c.column = "COALESCE(" + c.column + ", NULL)" // an expression uses no index
		}
		where = append(where, c.column+" "+c.test)
	}
	const order = " ORDER BY started DESC, id DESC"
	return "SELECT summary FROM attempts WHERE id IN (SELECT id FROM attempts WHERE " + strings.Join(where, " AND ") +
		order + page(f.Limit, f.Offset) + ")" + order, args, nil
}

// plainConditions spells constants out where a partial index has them.
func plainConditions(f archive.Filter, args *arguments) (where []string) {
	if len(f.Kinds) > 0 {
		where = append(where, "kind IN ("+addAll(args, f.Kinds)+")")
		if !slices.Contains(f.Kinds, attempt.KindTest) {
			where = append(where, "kind <> 'test'")
		}
	}
	if f.Outcome != "" {
		where = append(where, "outcome = "+args.add(column(string(f.Outcome))))
		if f.Outcome != attempt.Passed {
			where = append(where, "green = 0")
		}
	}
	if f.Cause != "" {
		where = append(where, "cause = "+args.add(column(string(f.Cause))))
	}
	if f.Green != nil {
		where = append(where, fmt.Sprintf("green = %d", bit(*f.Green)))
	}
	if f.Linked {
		where = append(where, "linked = 1")
	}
	if !f.Since.IsZero() {
		where = append(where, "started >= "+args.add(f.Since.UnixMicro()))
	}
	if !f.Before.IsZero() {
		where = append(where, "started < "+args.add(f.Before.UnixMicro()))
	}
	return where
}

// searchTests returns the rows of the tests that text names, or if there are none a row that does not exist.
func (p *Project) searchTests(ctx context.Context, text string) ([]int64, error) {
	pattern := "%" + strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(foldWords(text)) + "%"
	tests, err := selectColumn[int64](ctx, p.store.db.Pool(),
		"SELECT id FROM tests WHERE project = "+thisProject+" AND (name = $2 OR words LIKE $3 ESCAPE '!')", p.name, column(text), pattern)
	if len(tests) == 0 {
		tests = []int64{0}
	}
	return tests, err
}

func page(limit, offset int) string {
	if limit <= 0 {
		limit = math.MaxInt32
	}
	return fmt.Sprintf(" LIMIT %d OFFSET %d", limit, max(offset, 0))
}

// Builds implements archive.Reader.
func (p *Project) Builds(ctx context.Context, limit, offset int) ([]archive.Build, error) {
	builds := []archive.Build{}
	var build archive.Build
	var first int64
	query := "SELECT name, first, attempts FROM builds WHERE project = " + thisProject + " ORDER BY first DESC, id DESC" + page(limit, offset)
	err := eachRow(ctx, p.store.db.Pool(), query, []any{p.name}, []any{&build.Name, &first, &build.Attempts}, func() error {
		build.First = time.UnixMicro(first).UTC()
		builds = append(builds, build)
		return nil
	})
	if len(builds) == 0 {
		p.listedNothing.Store(true)
	}
	return builds, err
}
