package collective

import (
	"fmt"

	"github.com/gpuq-go/gpuq/internal/hal"
)

// tally counts a rank's calls of NCCL. Ranks finish at different times, so that one has closed the group is no fault. But when it has
// left early, as a deferred Close does after an error, its tally shows the others which of their calls will never be matched.
type tally struct {
	Rank           int
	Shared         uint64         // the calls that all ranks take part in
	Sent, Received map[int]uint64 // by the other rank
}

func newTally(rank int) tally {
	return tally{Rank: rank, Sent: map[int]uint64{}, Received: map[int]uint64{}}
}

func (t *tally) add(calls []hal.Collective) {
	for i := range calls {
		switch c := &calls[i]; c.Pattern {
		case hal.Send:
			t.Sent[c.Peer]++
		case hal.Recv:
			t.Received[c.Peer]++
		default:
			t.Shared++
		}
	}
}

// unmatchedBy returns an error if t has a call that needs more of a rank than it did before it left.
func (t *tally) unmatchedBy(gone *tally) error {
	var what string
	switch {
	case t.Shared > gone.Shared:
		what = "collective"
	case t.Sent[gone.Rank] > gone.Received[t.Rank]:
		what = "Send"
	case t.Received[gone.Rank] > gone.Sent[t.Rank]:
		what = "Recv"
	default:
		return nil
	}
	return fmt.Errorf("rank %d has closed the group without matching a %s of rank %d", gone.Rank, what, t.Rank)
}
