package resource

import "golang.org/x/sys/cpu"

// queueRefs counts the commands that use something which all of a server's queues share. One count would move from core to core
// with every command, so queues are spread over several, each in a cache line of its own. Each count holds one of the owner's
// references, until it is closed and unused.
type queueRefs [32]struct {
	_ cpu.CacheLinePad
	Refs
}

func (r *queueRefs) init(owner *Refs) {
	for range r {
		owner.Share()
	}
}

func (r *queueRefs) of(q QueueID) *Refs { return &r[q%QueueID(len(r))].Refs }

func (r *queueRefs) close(owner counted) {
	for i := range r {
		if r[i].Close() {
			owner.Release()
		}
	}
}
