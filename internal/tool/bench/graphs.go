package bench

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"
	"unsafe"

	"github.com/gpuq-go/gpuq/command"
	"github.com/gpuq-go/gpuq/internal/sys/dynlib"
	"github.com/gpuq-go/gpuq/platform"
)

const forkBranches, branchKernels = 4, 8

// graphRows are for recorded graphs, and for libraries in stream order.
func graphRows() []row {
	return []row{
		onCUDA("graph: fork and join", recordedFork),
		onCUDA("graph: the call that launches 100 kernels", replayCall),
		{"kernel and cuBLAS call", libraryLoop},
	}
}

// recorded closes a graph after the round.
func (r *rig) recorded(g *command.Graph, err error) *command.Graph {
	r.scratch = append(r.scratch, must(g, err))
	return g
}

func recordedFork(r *rig) Result {
	c := contest{repeats: 300, against: handBuilt, want: churned(forkBranches, branchKernels*eightMicroseconds)}
	c.ours = r.timed(func() trial {
		buffers, checksum := r.churnBuffers(forkBranches)
		var commands []*command.Command
		for _, x := range buffers {
			for i := range branchKernels {
				launch := command.Launch(r.workload("churn"), churnGrid, x, uint32(eightMicroseconds))
				if i > 0 {
					launch.After(commands[len(commands)-1].Event())
				}
				commands = append(commands, launch)
			}
		}
		graph := r.recorded(command.RecordOutOfOrder(commands...))
		return trial{func() { r.run(graph.Replay()) }, checksum}
	})
	return r.native(c, "fork", eightMicroseconds, targets{"cuda": 1.15})
}

func replayCall(r *rig) Result {
	const count = 100
	c := contest{rounds: manyRounds, repeats: 150, against: handBuilt, want: func(repeats int) uint32 {
		return pattern(func(salt uint32) (uint32, uint32, int) { return alternating(salt % count) }).checksum(repeats * count)
	}}
	c.ours = func(repeats int) ([]float64, uint32) {
		defer r.freeScratch()
		l, commands, seconds := r.launcher(alternating), make([]*command.Command, count), make([]float64, repeats)
		for i := range commands {
			commands[i] = l.next()
		}
		graph := r.recorded(command.Record(commands...))
		for i := range seconds {
			start := time.Now()
			done := must(r.q.Enqueue(graph.Replay()))
			seconds[i] = time.Since(start).Seconds()
			check(done.Wait(r.ctx))
		}
		return seconds, l.checksum()
	}
	return r.native(c, "launch-call", count, targets{"cuda": 2})
}

// cuBLAS is the calls that the benchmark makes, and what they point to.
type cuBLAS struct {
	create, destroy, setStream, saxpy dynlib.Func

	handle uintptr
	alpha  float32
}

func loadCuBLAS() (blas *cuBLAS, err error) {
	for _, name := range []string{"libcublas.so.13", "libcublas.so.12", "/usr/local/cuda/lib64/libcublas.so"} {
		library, failure := dynlib.Open(name)
		if err = failure; err == nil {
			blas = &cuBLAS{alpha: 1}
			return blas, library.Bind(map[string]*dynlib.Func{
				"cublasCreate_v2": &blas.create, "cublasDestroy_v2": &blas.destroy,
				"cublasSetStream_v2": &blas.setStream, "cublasSaxpy_v2": &blas.saxpy,
			})
		}
	}
	return nil, err
}

func blasStatus(status uintptr) error {
	if int32(status) != 0 {
		return fmt.Errorf("cuBLAS gave status %d", int32(status))
	}
	return nil
}

func libraryLoop(r *rig) (Result, bool) {
	if r.backend() != "cuda" {
		return Result{}, false
	}
	blas, err := loadCuBLAS()
	if err != nil {
		r.Progress("no cuBLAS: " + err.Error())
		return Result{}, false
	}
	r.run(command.Interop(func(context.Context, command.Handles) error {
		return blasStatus(blas.create.Call(uintptr(unsafe.Pointer(&blas.handle))))
	}))
	defer r.run(command.Interop(func(context.Context, command.Handles) error { return blasStatus(blas.destroy.Call(blas.handle)) }))
	r.run(command.InStream(func(_ context.Context, h command.Handles) error {
		return blasStatus(blas.setStream.Call(blas.handle, h.Stream))
	}))
	saxpy := func(_ context.Context, h command.Handles) error {
		return blasStatus(blas.saxpy.Call(blas.handle, blockThreads, uintptr(unsafe.Pointer(&blas.alpha)), h.Buffers[0].Pointer, 1, h.Buffers[1].Pointer, 1))
	}

	const pairs = 2000
	c := contest{rounds: manyRounds, repeats: 5, operations: pairs, want: func(repeats int) uint32 {
		y := 0
		for range repeats * pairs {
			y = y*3%1021 + 1
		}
		return checksumOf(0, slices.Repeat([]uint32{math.Float32bits(float32(y))}, blockThreads))
	}}
	c.ours = r.timed(func() trial {
		wrap, grid, bits := r.workload("wrap"), command.Grid(command.Dim(1), command.Dim(blockThreads)), r.zeros(blockThreads)
		x, y := must(platform.Cast[float32](r.zeros(blockThreads))), must(platform.Cast[float32](bits))
		r.run(command.Fill(x, 1))
		return trial{func() {
			for range pairs {
				must(r.q.Enqueue(command.Launch(wrap, grid, y)))
				must(r.q.Enqueue(command.InStream(saxpy, x, y)))
			}
			check(r.q.Finish(r.ctx))
		}, func() uint32 { return r.checksum(0, bits) }}
	})
	return r.native(c, "library", pairs, targets{"cuda": 1.1}), true
}
