package play

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/mxschmitt/playwright-go"

	"evidence/internal/referee/flow"
)

// dialogs answers alerts, confirms and prompts. A dialog blocks the action that opens it, so its answer is
// made ready beforehand: the dialog steps may come just before that action or just after it.
type dialogs struct {
	mu      sync.Mutex
	waiting []*flow.Step
	// messages holds what the dialog of each answered step said.
	messages map[*flow.Step]string
}

// arm makes ready the dialog steps at the head of steps.
func (d *dialogs) arm(steps []flow.Step) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for i := 0; i < len(steps) && steps[i].Action == flow.Dialog; i++ {
		d.waiting = append(d.waiting, &steps[i])
	}
}

func (d *dialogs) answer(dialog playwright.Dialog) {
	d.mu.Lock()
	defer d.mu.Unlock()
	// Unasked, a page may be left, and any other dialog is dismissed, as in Playwright.
	step := &flow.Step{Do: "dismiss"}
	if dialog.Type() == "beforeunload" {
		step.Do = "accept"
	}
	if len(d.waiting) > 0 {
		step, d.waiting = d.waiting[0], d.waiting[1:]
		if d.messages == nil {
			d.messages = map[*flow.Step]string{}
		}
		d.messages[step] = dialog.Message()
	}
	// Events arrive on the goroutine that reads Playwright's replies. An answer fails only if its page has gone.
	go func() {
		if step.Do == "accept" {
			_ = dialog.Accept(step.Value)
		} else {
			_ = dialog.Dismiss()
		}
	}()
}

// unmet finds the first dialog step whose dialog never came, or said something else.
func (d *dialogs) unmet(ctx context.Context, f *flow.Flow) (int, error) {
	for i := range f.Steps {
		step := &f.Steps[i]
		if step.Action != flow.Dialog || step.Optional {
			continue
		}
		var message string
		came := until(ctx, f.TimeoutOf(step), func() bool {
			d.mu.Lock()
			defer d.mu.Unlock()
			message = d.messages[step]
			return !slices.Contains(d.waiting, step)
		})
		switch {
		case !came:
			return i, fmt.Errorf("no dialog opened to %s", step.Do)
		case !strings.Contains(message, step.Message):
			return i, fmt.Errorf("the dialog said %q, not %q", message, step.Message)
		}
	}
	return 0, nil
}
