package retention

import (
	"context"
	"strings"
	"time"

	"evidence/internal/archive"
	"evidence/internal/attempt"
	"evidence/internal/problem"
)

// Link ties an attempt to a ticket, which starts the hold, and returns the attempt as it then stands.
func Link(ctx context.Context, to archive.Archive, id, key string) (*attempt.Record, error) {
	record, ticket, err := prepareLink(ctx, to, id, key)
	if err != nil {
		return nil, err
	}
	return annotate(ctx, to, record.ID, attempt.Note{Link: &ticket})
}

// Link is the package's Link, after asking Jira for the ticket's current key and state.
// The link is made whatever Jira says: without an answer, the ticket that comes back is in doubt.
func (t Tracker) Link(ctx context.Context, to archive.Archive, id, key string) (*attempt.Record, attempt.Ticket, error) {
	record, ticket, err := prepareLink(ctx, to, id, key)
	if err != nil {
		return nil, ticket, err
	}
	ticket = t.inquire().refresh(ctx, ticket)
	record, err = annotate(ctx, to, record.ID, attempt.Note{Link: &ticket})
	return record, ticket, err
}

func prepareLink(ctx context.Context, to archive.Reader, id, text string) (*attempt.Record, attempt.Ticket, error) {
	key, err := readKey(text)
	if err != nil {
		return nil, attempt.Ticket{}, err
	}
	record, err := to.Attempt(ctx, id)
	return record, attempt.Ticket{Key: key}, err
}

// Unlink ends one ticket's hold on an attempt. The key that a moved ticket had before will do.
func Unlink(ctx context.Context, from archive.Archive, id, text string) (*attempt.Record, error) {
	key, err := readKey(text)
	if err != nil {
		return nil, err
	}
	record, err := from.Attempt(ctx, id)
	if err != nil {
		return nil, err
	}
	var linked []string
	for _, ticket := range record.Tickets {
		if key == ticket.Key || key == ticket.MovedFrom {
			return annotate(ctx, from, record.ID, attempt.Note{Unlink: ticket.Key})
		}
		linked = append(linked, ticket.Key)
	}
	refusal := problem.New(problem.No, "%s is not linked to %s", attempt.ShortID(record.ID), key)
	if len(linked) == 0 {
		return nil, refusal
	}
	return nil, refusal.WithHint("it is linked to %s", strings.Join(linked, ", "))
}

func readKey(text string) (string, error) {
	key, ok := attempt.TicketKey(text)
	if !ok {
		return "", problem.Usage("%q is not a Jira key", text).WithHint("give a key such as SHOP-123, or the ticket's address")
	}
	return key, nil
}

func annotate(ctx context.Context, to archive.Archive, id string, note attempt.Note) (*attempt.Record, error) {
	note.At = time.Now().UTC()
	if err := to.Annotate(ctx, id, note); err != nil {
		return nil, err
	}
	return to.Attempt(ctx, id)
}
