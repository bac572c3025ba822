package collective

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/platform"
)

// ErrAborted is wrapped, with the cause, by the errors of a group that has been aborted.
var ErrAborted = errors.New("the group was aborted")

// ID is what the ranks of one group find each other by. Whoever has it can take a rank's place.
type ID [128]byte

// NewID returns the ID of a new group. One rank calls it, and passes the result to the others. NCCL listens for them in this
// process, on the network interface that NCCL_SOCKET_IFNAME names, or else on one of its own choice.
func NewID(d *platform.Device) (ID, error) {
	device := (*resource.DeviceHandle)(d).Device()
	if device == nil || device.Native == nil {
		return ID{}, failed("NewID", hal.Invalid("the device is nil"))
	}
	id, err := newID(device)
	return id, failed("NewID", err)
}

func newID(d *resource.Device) (ID, error) {
	joiner, err := joinerOf(d)
	if err != nil {
		return ID{}, err
	}
	id, err := joiner.NewGroupID()
	return ID(id), err
}

func joinerOf(d *resource.Device) (hal.Joiner, error) {
	joiner, ok := d.Native.(hal.Joiner)
	if !ok {
		return nil, fmt.Errorf("%w: collectives need NCCL and an NVIDIA GPU, as a cuda device, and this is %s", hal.ErrUnsupported, d.ID)
	}
	return joiner, joiner.CanJoin()
}

// Group is one rank's membership. It is safe for concurrent use.
type Group struct{ member *member }

// Join makes the one device of gpu a rank of a group, from 0 to size-1. It returns once every rank has called it, or when
// ctx ends. Each rank needs a GPU of its own.
func Join(ctx context.Context, gpu *platform.Context, id ID, rank, size int) (*Group, error) {
	m, err := newMember(gpu, rank, size)
	if err == nil {
		err = m.join(ctx, id)
	}
	if err != nil {
		return nil, failed("Join", err)
	}
	return &Group{m}, nil
}

// JoinAll forms a group of this process's GPUs, with gpus[i] as rank i. If one rank is aborted, so are all.
func JoinAll(ctx context.Context, gpus ...*platform.Context) ([]*Group, error) {
	const call = "JoinAll"
	if len(gpus) == 0 {
		return nil, failed(call, hal.Invalid("it needs a context for each rank"))
	}
	groups, siblings := make([]*Group, len(gpus)), make([]*member, len(gpus))
	for rank, gpu := range gpus {
		m, err := newMember(gpu, rank, len(gpus))
		if err != nil {
			return nil, failed(call, fmt.Errorf("rank %d: %w", rank, err))
		}
		m.lifeline = inProcess(siblings)
		groups[rank], siblings[rank] = &Group{m}, m
	}
	id, err := newID(siblings[0].device)
	if err != nil {
		return nil, failed(call, err)
	}
	var joining sync.WaitGroup
	for _, m := range siblings {
		joining.Go(func() { _ = m.join(ctx, id) }) // a failure aborts them all
	}
	joining.Wait()
	for _, m := range siblings {
		if err := m.failure(); err != nil {
			return nil, failed(call, err)
		}
	}
	return groups, nil
}

const maxRanks = 1 << 20

func checkRank(rank, size int) error {
	if size < 1 || size > maxRanks || rank < 0 || rank >= size {
		return hal.Invalid("rank %d of %d: the size must be from 1 to %d, and the rank from 0 to one less than the size", rank, size, maxRanks)
	}
	return nil
}

var errNilGroup = hal.Invalid("the group is nil, or did not come from Join")

func (g *Group) valid() bool { return g != nil && g.member != nil }

// Rank returns this rank's number.
func (g *Group) Rank() int { return g.member.rank }

// Size returns the number of ranks.
func (g *Group) Size() int { return g.member.size }

// SetTimeout sets how long the group's commands may be on the device, with none of them ending, before it is aborted. The
// default is ten minutes, and 0 means for ever. It bounds the wait for a rank that is stuck, or whose death goes unnoticed.
func (g *Group) SetTimeout(d time.Duration) { g.member.timeout.Store(int64(d)) }

// Abort ends the group with a cause, unless it has ended already. It never blocks.
func (g *Group) Abort(cause error) {
	if cause == nil {
		cause = errors.New("Abort was called")
	}
	g.member.Abort(cause)
}

// Err returns nil while the group takes commands, and otherwise why it does not.
func (g *Group) Err() error {
	if !g.valid() {
		return errNilGroup
	}
	return g.member.failure()
}

// Close leaves the group, and aborts it if commands are pending, so finish those first. It waits up to ten seconds for what
// the rank has sent to go out. Other ranks are aborted only if they need this one for a command that it has not issued.
// Call it before the process ends. Closing the context closes the group too.
func (g *Group) Close() error {
	if !g.valid() {
		return nil
	}
	return failed("Close", g.member.close())
}

func failed(call string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("collective.%s: %w", call, err)
}
