package cli

import (
	"cmp"
	"fmt"
	"net/url"

	"evidence/internal/attempt"
	"evidence/internal/diff"
	"evidence/internal/query"
	"evidence/internal/remote"
	"evidence/internal/terminal"
)

// printLink follows a server's answer with the page that shows it. Beside JSON it is a note.
func (a *app) printLink(result any) {
	if a.team.client == nil {
		return
	}
	to := a.out
	if a.json {
		to = a.notes
	}
	if link := pageFor(a.team.client, result); link != "" {
		to.Printf("%s %s\n", terminal.Dim("On the web:"), link)
	}
}

func pageFor(server *remote.Client, result any) string {
	switch result := result.(type) {
	case shownAttempt:
		return server.Page("attempts", result.ID)
	case attempt.Summary:
		return server.Page("attempts", result.ID)
	case linked:
		return server.Page("attempts", result.ID)
	case *query.StepView:
		return fmt.Sprint(server.Page("attempts", result.Attempt), "&step=", result.N)
	case *diff.Result:
		return server.Page("attempts", result.Attempt.ID, "diff") + "&other=" + url.QueryEscape(result.Other.ID)
	case *query.GateAnswer:
		if result.Run != "" {
			return server.Page("runs", result.Run)
		}
		return server.Page("builds", result.Build)
	case *query.CheckedAnswer:
		return server.Page("builds", result.Build)
	case *query.Timeline:
		return server.Page("builds", cmp.Or(result.FirstBad, result.LastClean))
	case []attempt.Summary:
		if len(result) == 1 {
			return server.Page("attempts", result[0].ID)
		}
		if len(result) > 1 {
			return server.Page("attempts")
		}
	}
	return ""
}
