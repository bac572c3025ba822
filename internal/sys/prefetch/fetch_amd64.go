package prefetch

func toWrite(s Span)
func toRead(s Span)
