package cli

import (
	"net/http"

	"evidence/internal/server"
)

// pages makes the web app that a server mounts.
func (a *app) pages(*server.Server) http.Handler { return http.NotFoundHandler() }
