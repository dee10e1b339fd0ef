package browser

func (s *Session) enforceDiskLimit() {}
