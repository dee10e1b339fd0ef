package lane

import (
	"context"
	"os"
	"time"
)

// Failure describes a failed command or flow, for KeepFailure.
type Failure struct {
	// Name becomes the folder <stamp>-name-failed.
	Name  string    `json:"name"`
	Since time.Time `json:"since"`
	// Kind is the target that adds its trace, picture and logs, or "" for none.
	Kind Kind `json:"kind,omitempty"`
	// Files are added by name, and redacted with the rest.
	Files map[string][]byte `json:"files,omitempty"`
}

// KeepFailure saves a failure's folder in l. If the lane's daemon has gone, it still saves the files.
func (c *Caller) KeepFailure(ctx context.Context, l *Lane, f Failure) (*Saved, error) {
	var unreachable error
	if f.Kind != "" {
		saved, err := c.send(ctx, l, request{Op: opFailure, Failure: f})
		if err == nil {
			return saved, nil
		}
		unreachable = err
	}
	if l.State == Released {
		defer os.RemoveAll(l.Scratch()) // which the capture makes again
	}
	if err := l.rememberSecrets(c.Environ); err != nil {
		return nil, err
	}
	return l.captureFailure(f, func(*Capture) error { return unreachable })
}

func (l *Lane) captureFailure(f Failure, more func(*Capture) error) (*Saved, error) {
	return l.captureFolder(f.Name+"-failed", f.Since, func(c *Capture) error {
		for name, content := range f.Files {
			if err := c.Write(name, content); err != nil {
				return err
			}
		}
		if err := more(c); err != nil {
			c.Notef("the %s's evidence is incomplete: %v", f.Kind, err)
		}
		return nil
	})
}
