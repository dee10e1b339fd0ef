package store

// syncDir does nothing: Windows cannot sync a folder, and NTFS journals its names.
func syncDir(string) error { return nil }
