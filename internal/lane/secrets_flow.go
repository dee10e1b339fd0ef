package lane

// RememberSecret keeps a value out of the lane's later captures.
func (l *Lane) RememberSecret(name, value string) error { return l.rememberSecret(name, value) }
