//go:build !amd64

package prefetch

func toWrite(Span) {}
func toRead(Span)  {}
