package retention

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"evidence/internal/config"
	"evidence/internal/store"
)

// Job is a sweep of a whole store, or its plan.
type Job struct {
	Store  *store.Store
	DryRun bool
	AsOf   time.Time
	// Projects are those to sweep; nil is all. Each goes by its own settings.
	Projects []string
	// Settings replaces what some projects remember, so that a plan can try periods without saving them.
	Settings map[string]Settings
	Tracker  func(Settings) Tracker
	Limit    int
}

// Due reports whether it is the caller's turn to start the day's unasked sweep. It says yes once a day, to one process.
func Due(ctx context.Context, s *store.Store) (bool, error) { return s.Claim(ctx, "sweep", config.Day) }

// Run does the job, once any other sweep of the store has ended.
// A project that fails does not stop the others, and the report holds whatever was done.
func (j Job) Run(ctx context.Context) (report *Report, err error) {
	report = NewReport(j.AsOf, j.DryRun)
	if !j.DryRun {
		release, err := j.Store.Lock(ctx, "sweep")
		if err != nil {
			return report, err
		}
		defer release()
	}
	if j.Projects == nil {
		if j.Projects, err = j.Store.Projects(ctx); err != nil {
			return report, err
		}
	}
	var failures []error
	for _, name := range j.Projects {
		if err := j.runProject(ctx, name, report); err != nil {
			failures = append(failures, fmt.Errorf("project %s: %w", name, err))
		}
	}
	if !j.DryRun {
		collected, err := j.Store.Collect(ctx)
		if failures = append(failures, err); collected != nil {
			report.FreedBytes = collected.FreedBytes
		}
	}
	return report, errors.Join(failures...)
}

func (j Job) runProject(ctx context.Context, name string, report *Report) error {
	settings, err := j.SettingsOf(ctx, name)
	if err != nil {
		return err
	}
	options := Options{Settings: &settings, Tracker: new(j.Tracker(settings)), Limit: j.Limit}
	if j.DryRun {
		return report.Plan(ctx, j.Store.Project(name), options)
	}
	return report.Sweep(ctx, j.Store.Project(name), options)
}

// SettingsOf returns the settings that the job uses for a project.
func (j Job) SettingsOf(ctx context.Context, project string) (Settings, error) {
	if settings, given := j.Settings[project]; given {
		return settings, nil
	}
	settings, _, err := Recall(ctx, j.Store.Project(project))
	return settings, err
}

// Trackers finds each project's Jira, given the site that the environment's credentials are for.
// A project that names another site keeps its holds: the credentials must not go there, and its keys mean nothing here.
// When no site is given, a project's own is used only if trustProjects says that one person set both.
func Trackers(site string, trustProjects bool, getenv func(string) string) func(Settings) Tracker {
	tidy := func(address string) string { return strings.TrimRight(strings.TrimSpace(address), "/") }
	site = tidy(cmp.Or(site, getenv("JIRA_URL")))
	return func(settings Settings) Tracker {
		switch named := tidy(settings.JiraURL); {
		case site == "" && trustProjects:
			return NewTracker(named, getenv)
		case site == "":
			return Tracker{Err: errors.New("the server has no JIRA_URL to ask")}
		case named != "" && !strings.EqualFold(named, site):
			return Tracker{Err: fmt.Errorf("the project's Jira is %s, and this sweep's credentials are for %s", named, site)}
		}
		return NewTracker(site, getenv)
	}
}
