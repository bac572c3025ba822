// Package bench measures gpuq through its public API, beside a baseline in the same run.
//
// A row's two sides take turns for several rounds. Each round sets its work up afresh, repeats it, drops the first
// fifth of the repeats as warm-up, and checks the outcome against the same arithmetic on the CPU.
package bench

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gpuq-go/gpuq/platform"
)

const (
	rounds = 5
	// manyRounds is for work that one core's speed decides. In a virtual machine that changes by a third from one round to
	// the next, so with few rounds the two sides' medians may come from different speeds.
	manyRounds = 25
)

// Unit is what a row's figures are in.
type Unit string

// The units.
const (
	Microseconds Unit = "us"
	Rate         Unit = "GB/s"
	PerSecond    Unit = "1/s"
	PercentCore  Unit = "% core"
	Allocations  Unit = "allocs"
)

// IsRate reports whether a higher figure is the better one.
func (u Unit) IsRate() bool { return u == Rate || u == PerSecond }

// Figure is one side of a row.
type Figure struct {
	Median float64 `json:"median"`
	P99    float64 `json:"p99,omitempty"` // of latencies
}

// Result is one row.
type Result struct {
	Name     string  `json:"name"`
	Unit     Unit    `json:"unit"`
	Gpuq     Figure  `json:"gpuq"`
	Baseline Figure  `json:"baseline,omitzero"`
	Against  string  `json:"against,omitempty"` // what the baseline is
	Ratio    float64 `json:"ratio,omitempty"`   // of the medians
	Target   float64 `json:"target,omitempty"`  // for the ratio, or for gpuq's median if the row has no baseline
	Missed   bool    `json:"missed,omitempty"`
}

// Options choose and observe a run.
type Options struct {
	Select func(name string) bool
	Quick  bool // one short round: enough to check the results, not to trust the figures
	// Progress is told of each row as it ends, and why something is left out.
	Progress func(message string)
}

// A row measures one thing. Its ok is false if the thing makes no sense on the rig's device.
type row struct {
	name    string
	measure func(*rig) (result Result, ok bool)
}

func rows() []row {
	return slices.Concat(launchRows(), memoryRows(), solverRows(), workloadRows(), graphRows(), hipRows(), serverRows(),
		textureRows(), collectiveRows(), overlapRows(), cpuRows(), goKernelRows(), costRows(), gptRows())
}

// Run measures the selected rows that suit d. A wrong result is an error, which comes with the rows before it.
func Run(ctx context.Context, d *platform.Device, options Options) (results []Result, err error) {
	r := &rig{ctx: ctx, device: d, Options: options}
	defer r.close()
	defer func() {
		switch value := recover().(type) {
		case nil:
		case failure:
			err = fmt.Errorf("%s: %w", cmp.Or(r.row, "setting up"), value.err)
		default:
			panic(value)
		}
	}()
	r.open()
	for _, row := range rows() {
		r.row = row.name
		if !options.Select(row.name) {
			continue
		}
		if result, ok := row.measure(r); ok {
			result.Name = row.name
			results = append(results, result.judged())
			options.Progress("measured " + row.name)
		}
	}
	return results, nil
}

func (r Result) judged() Result {
	value := r.Gpuq.Median
	if r.Against != "" {
		r.Ratio = value / r.Baseline.Median
		value = r.Ratio
	}
	if r.Target != 0 {
		r.Missed = r.Unit.IsRate() && value < r.Target || !r.Unit.IsRate() && value > r.Target
	}
	return r
}

// failure unwinds a measurement, so that timed loops need not pass errors up.
type failure struct{ err error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
