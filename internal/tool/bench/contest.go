package bench

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A trial is work that is set up, and can be repeated.
type trial struct {
	once     func()
	checksum func() uint32
}

// A side runs a trial so many times, and returns the seconds that each took and the checksum.
type side func(repeats int) ([]float64, uint32)

// timed makes a side of gpuq's own. What setup allocates is freed after the round.
func (r *rig) timed(setup func() trial) side {
	return func(repeats int) ([]float64, uint32) {
		defer r.freeScratch()
		t, seconds := setup(), make([]float64, repeats)
		for i := range seconds {
			start := time.Now()
			t.once()
			seconds[i] = time.Since(start).Seconds()
		}
		return seconds, t.checksum()
	}
}

// A contest is one piece of work, done by gpuq and perhaps by a baseline.
type contest struct {
	ours, theirs side
	against      string
	rounds       int // if not the usual number
	repeats      int
	operations   int // in each repeat, if the figure is for one of them
	bytes        int // in each repeat, if the figure is a rate
	want         func(repeats int) uint32
	target       float64
}

func (r *rig) hold(c contest) Result {
	roundCount, repeats := cmp.Or(c.rounds, rounds), c.repeats
	if r.Quick {
		roundCount, repeats = 1, min(repeats, 2)
	}
	want := c.want(repeats)
	round := func(s side, who string) []float64 {
		check(r.ctx.Err())
		seconds, got := s(repeats)
		if got != want {
			check(fmt.Errorf("wrong result from %s: the checksum is %#x, and should be %#x", who, got, want))
		}
		return seconds[(repeats+4)/5:]
	}
	var ours, theirs []float64
	for range roundCount {
		ours = append(ours, round(c.ours, "gpuq")...)
		if c.theirs != nil {
			theirs = append(theirs, round(c.theirs, c.against)...)
		}
	}
	result := Result{Unit: Microseconds, Gpuq: c.figure(ours)}
	if c.bytes > 0 {
		result.Unit = Rate
	}
	if c.theirs != nil {
		result.Baseline, result.Against, result.Target = c.figure(theirs), c.against, c.target
	}
	return result
}

func (c contest) figure(seconds []float64) Figure {
	slices.Sort(seconds)
	median := seconds[len(seconds)/2]
	if c.bytes > 0 {
		return Figure{Median: float64(c.bytes) / median / 1e9}
	}
	scale := 1e6 / float64(max(c.operations, 1))
	figure := Figure{Median: median * scale}
	if len(seconds) >= 100 {
		figure.P99 = seconds[len(seconds)*99/100] * scale
	}
	return figure
}

// targets are for the ratio to the native baseline, by back end.
type targets map[string]float64

// native completes c with the baseline program's trial of that name, if there is one for this device.
func (r *rig) native(c contest, name string, size int, t targets) Result {
	if b := r.baseline(); b != nil && b.has(name) {
		c.theirs = func(repeats int) ([]float64, uint32) { return b.run(name, size, repeats) }
		c.against, c.target = cmp.Or(c.against, b.title), t[r.backend()]
	}
	return r.hold(c)
}

func checksumOf(sum uint32, words []uint32) uint32 {
	for _, word := range words {
		sum = sum*31 + word
	}
	return sum
}
