package source

// Holds reports whether an absolute path, with its links resolved, lies in the folders being imported.
func (s *Scope) Holds(path string) bool { return s.holds(path) }
