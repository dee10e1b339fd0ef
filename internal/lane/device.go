package lane

import (
	"context"

	"evidence/internal/problem"
)

// Device is the emulator or simulator that a lane holds.
type Device struct {
	ID string `json:"id"`
	// Platform is "android" or "ios".
	Platform string `json:"platform"`
	Name     string `json:"name,omitempty"`
}

// claimDevice picks the booted device with the given id, or any for "", that none of the other live lanes holds.
// The daemon calls it under the machine's lock.
func claimDevice(_ context.Context, _ []string, _ string, _ []*Lane) (*Device, error) {
	return nil, problem.New(problem.CannotTell, "no device is booted")
}

// openDevice starts to watch l.Device. The target outlives ctx.
func openDevice(_ context.Context, _ *Lane, _ []string) (Target, error) {
	return nil, problem.New(problem.CannotTell, "no device is booted")
}

// installShims puts programs into l.binDir(), which leads the PATH of hooks and commands.
// It runs once for each new lane, and for each command that has a folder of its own.
func installShims(_ *Lane, _ []string) error { return nil }

// deviceEnv returns the variables that bind a command to the lane's device, if it holds one.
func deviceEnv(l *Lane) []string {
	if l.Device == nil {
		return nil
	}
	return []string{"AGENTLANE_DEVICE=" + l.Device.ID, "AGENTLANE_PLATFORM=" + l.Device.Platform}
}

// salvageDevice publishes what a dead lane's device had recorded, other than its video and logs.
func salvageDevice(_ *Lane) error { return nil }

// forgetDevice removes what points into the lane's files, just before they go.
func forgetDevice(_ *Lane) error { return nil }
