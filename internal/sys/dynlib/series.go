package dynlib

// Series makes the C calls of a hot path without allocating. Where the platform allows, it makes all of them in one
// passage from Go to C, which costs as much as a short call of a driver.
//
// Each function must return a C int that is 0 for success. What the arguments point to must be on the heap or
// outside Go, and kept alive by the caller. A Series serves one goroutine at a time.
type Series struct {
	calls []call
	left  int // how many did not succeed, or were not made
}

type call struct {
	f      Func
	args   [14]uintptr
	count  int
	result uintptr
}

// Add appends a call.
func (s *Series) Add(f Func, args ...uintptr) {
	n := len(s.calls)
	if n == cap(s.calls) {
		s.calls = append(s.calls, call{})
	}
	s.calls = s.calls[:n+1]
	added := &s.calls[n]
	added.f, added.count = f, len(args)
	for i, arg := range args { //nolint:staticcheck // for so few words a loop beats copy
		added.args[i] = arg
	}
}

// Len returns the number of calls that are waiting for Run.
func (s *Series) Len() int { return len(s.calls) }

// Reset drops the calls that are waiting.
func (s *Series) Reset() { s.calls = s.calls[:0] }

// Run makes the calls up to the first that fails, and empties the series. It returns how many succeeded, and the
// result of the one that failed, or 0.
func (s *Series) Run() (succeeded int, result uintptr) {
	s.left = len(s.calls)
	if s.left > 0 {
		s.run()
	}
	succeeded = len(s.calls) - s.left
	if s.left > 0 {
		result = s.calls[succeeded].result
	}
	s.calls = s.calls[:0]
	return succeeded, result
}

// Call makes one call on an empty series, and returns its result, of which only the low 32 bits count.
func (s *Series) Call(f Func, args ...uintptr) uintptr {
	s.Add(f, args...)
	s.left = 1
	s.run()
	s.calls = s.calls[:0]
	return s.calls[:1][0].result
}
