package bench

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gpuq-go/gpuq/collective"
	"github.com/gpuq-go/gpuq/platform"
)

func collectiveRows() []row { return []row{{"kernel and all-reduce", measureAllReduce}} }

func measureAllReduce(r *rig) (Result, bool) {
	const count = 2000
	if r.device.Supports(platform.FeatureCollectives) == platform.Unsupported {
		return Result{}, false
	}
	check(os.Setenv("NCCL_SOCKET_IFNAME", "lo")) // one rank has no reason to listen on a network
	groups, err := collective.JoinAll(r.ctx, r.gpu)
	if errors.Is(err, platform.ErrUnsupported) {
		r.Progress("no all-reduce: " + err.Error())
		return Result{}, false
	}
	g := must(groups, err)[0]
	defer g.Close()
	if b := r.baseline(); b != nil {
		library := regexp.MustCompile(`/.*libnccl.*`).Find(must(os.ReadFile("/proc/self/maps")))
		check(os.WriteFile(filepath.Join(b.folder, "nccl"), library, 0o600))
	}
	c := r.loops(alternating, count, 5)
	c.rounds = manyRounds
	c.ours = r.timed(func() trial {
		l, sums := r.launcher(alternating), r.zeros(cells)
		return trial{func() {
			for range count {
				must(r.q.Enqueue(l.next()))
				must(r.q.Enqueue(collective.AllReduce(g, sums, l.x, collective.Sum)))
			}
			check(r.q.Finish(r.ctx))
		}, func() uint32 { return r.checksum(0, sums) }}
	})
	return r.native(c, "all-reduce", count, targets{"cuda": 1.1}), true
}
