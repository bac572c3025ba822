package haltest

import (
	"errors"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/internal/hal"
)

// record skips the check if the device makes no recording of nodes.
func (r *rig) record(nodes []hal.Node, like hal.Recording) hal.Op {
	recording, err := offered[hal.Recorder](r, r.Device).Record(nodes, like)
	if errors.Is(err, hal.ErrUnsupported) {
		r.Skip("the device has declined to record the graph")
	}
	require.NoError(r, err)
	r.Cleanup(recording.Close)
	return hal.Op{Verb: hal.VerbReplay, Replay: recording}
}

// fork returns a chain of launches for each tally. All follow one fill, and are joined ahead of a copy of that fill.
func fork(tallies []*tally, length int, filled, copied hal.Region) []hal.Node {
	nodes := []hal.Node{{Op: fillOp(filled, 7)}}
	join := hal.Node{Op: hal.Op{Verb: hal.VerbNop}}
	for _, x := range tallies {
		last := 0
		for range length {
			nodes = append(nodes, hal.Node{Op: x.step(), After: []int{last}})
			last = len(nodes) - 1
		}
		join.After = append(join.After, last)
	}
	return append(nodes, join, hal.Node{Op: copyOp(copied, filled), After: []int{len(nodes)}})
}

// again adds to what x should hold the steps with the salts from first to last.
func (x *tally) again(first, last uint32) {
	for salt := first; salt <= last; salt++ {
		x.want = advanced(x.want, salt)
	}
}

func recordingKeepsItsEdges(r *rig) {
	const length, replays = 3, 40
	var tallies []*tally
	for range 6 {
		tallies = append(tallies, r.newTally())
	}
	copied := r.holding(hal.DeviceMemory, make([]byte, 3))
	replay := r.record(fork(tallies, length, r.holding(hal.DeviceMemory, make([]byte, 3)), copied), nil)
	r.newStream().run(replay)
	r.requireHolds(copied, []byte{7, 7, 7}, "the last node")

	var ops []hal.Op
	for i := range replays {
		ops = append(ops, tallies[i%len(tallies)].step(), replay) // a replay is ordered with what is around it
		for _, x := range tallies {
			x.again(1, length)
		}
	}
	r.newStream().run(ops...)
	for _, x := range tallies {
		x.check()
	}
}

func likeRecordingsKeepTheirOwnArguments(r *rig) {
	tallies := []*tally{r.newTally(), r.newTally()}
	filled, copied := r.alloc(hal.DeviceMemory, 4), r.alloc(hal.DeviceMemory, 4)
	first := r.record(fork(tallies, 2, filled, copied), nil)
	second := r.record(fork(tallies, 2, filled, copied), first.Replay)
	r.newStream().run(first, second, first, second)
	for _, x := range tallies {
		x.again(1, 4)
		x.check()
	}
}

func lentStreamGoesOn(r *rig) {
	r.need(hal.Lends, "Lends")
	x, s := r.newTally(), r.newStream()
	lender := s.Stream.(hal.Lender)
	s.submit(x.step())
	err := lender.Lend(func(native hal.Native) error {
		assert.NotZero(r, native.Stream)
		s.run() // a Signal may come meanwhile
		return assert.AnError
	})
	assert.ErrorIs(r, err, assert.AnError)
	s.run(hal.Op{Verb: hal.VerbLibrary}, x.step())
	x.check()

	require.NoError(r, lender.Lend(func(hal.Native) error {
		for range 3 {
			taken, err := lender.Relend([]hal.Op{{Verb: hal.VerbLibrary}, x.step(), s.signal()})
			require.NoError(r, err)
			require.Equal(r, 3, taken)
		}
		return nil
	}))
	s.run(hal.Op{Verb: hal.VerbLibrary})
	x.check()

	s.submit(x.step())
	require.NoError(r, lender.Lend(func(hal.Native) error { return nil }))
	lender.Drain()
	x.check()
}
