package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/gpuq-go/gpuq/internal/sys/hostclock"
	"github.com/gpuq-go/gpuq/internal/sys/spinwait"
	"github.com/gpuq-go/gpuq/internal/tap"
)

// Agent watches the runtime. Its methods are called one at a time, on a goroutine of its own and with no lock held,
// so they may block and may use any part of gpuq.
type Agent interface {
	Observe(Record)
}

// CommandObserver is an [Agent] that has to keep up with a launch a microsecond. It gets each [Command] here in
// place of Observe, which saves allocating it. The pointer is valid only during the call.
type CommandObserver interface {
	ObserveCommand(*Command)
}

// Flusher is an [Agent] that buffers its output. Flush follows each run of records, so within milliseconds of each.
// An error detaches the agent.
type Flusher interface {
	Flush() error
}

// Func makes an [Agent] of a function.
type Func func(Record)

// Observe calls f.
func (f Func) Observe(r Record) { f(r) }

// Topics is a set of things that an agent subscribes to.
type Topics uint32

// The topics.
const (
	// Resources gives a [Resource] when a context, queue, buffer or program is created or freed.
	Resources = Topics(tap.Resources)
	// Commands gives one [Command] for each command, when it ends.
	Commands = Topics(tap.Commands)
	// Statuses gives a [Command] for every status of each command, the last included.
	Statuses = Topics(tap.Statuses)
	// Batches gives a [Batch] for each batch.
	Batches = Topics(tap.Batches)
	// DeviceTimes profiles every command, as hostqueue.Profiling does and at the same cost.
	DeviceTimes = Topics(tap.DeviceTimes)
	// Origins notes where each command is enqueued, for its records, its errors and hostqueue.Dump.
	Origins = Topics(tap.Origins)
)

// Option is an option of [Attach].
type Option struct{ buffer int }

const defaultBuffer = 1 << 18

// BufferSize sets how many records may wait for the agent, in place of 262,144. Any more are dropped and counted.
func BufferSize(records int) Option { return Option{buffer: max(records, 1)} }

// Attachment is an agent at work.
type Attachment struct {
	source *tap.Subscriber
	done   chan struct{}
	err    error
}

// Attach starts to give a the records of topics, for all contexts. It covers the commands that are enqueued from now
// on. It panics if a is nil.
func Attach(a Agent, topics Topics, opts ...Option) *Attachment {
	if a == nil {
		panic("gpuq: Attach with a nil agent")
	}
	buffer := defaultBuffer
	for _, opt := range opts {
		if opt.buffer > 0 {
			buffer = opt.buffer
		}
	}
	wanted := tap.Topics(topics) &^ tap.Spans
	if _, ok := a.(SpanObserver); ok {
		wanted |= tap.Spans
	}
	at := &Attachment{source: tap.Subscribe(wanted, buffer), done: make(chan struct{})}
	go at.serve(a)
	return at
}

func (at *Attachment) serve(a Agent) {
	at.err = errors.New("it called runtime.Goexit")
	defer func() {
		if cause := recover(); cause != nil {
			at.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		at.source.Close()
		if at.err != nil {
			at.err = fmt.Errorf("gpuq: agent %T was detached: %w", a, at.err)
			slog.Error(at.err.Error())
		}
		close(at.done)
	}()
	at.err = deliver(at.source, a)
}

func deliver(source *tap.Subscriber, a Agent) error {
	flusher, _ := a.(Flusher)
	spans, _ := a.(SpanObserver)
	command, observeCommand := new(Command), func(c *Command) { a.Observe(*c) }
	if direct, ok := a.(CommandObserver); ok {
		observeCommand = direct.ObserveCommand
	}
	var steps stepCache
	for {
		entries, lost := source.Next()
		if len(entries) == 0 {
			return nil
		}
		for i := range entries {
			switch e := &entries[i]; {
			case e.Command != nil:
				command.set(e.Command, e.Status)
				command.Steps = steps.convert(e.Command.Steps)
				observeCommand(command)
			case e.Span != nil:
				spans.ObserveSpan(spanOf(e))
			default:
				a.Observe(recordOf(e))
			}
		}
		if lost > 0 {
			a.Observe(Dropped{Time: hostclock.Now(), Records: lost})
		}
		if flusher != nil {
			if err := flusher.Flush(); err != nil {
				return err
			}
		}
	}
}

// Sync waits until the agent has handled the records of all that has happened so far, or has been detached. It
// returns [Attachment.Err], or ctx's error if that ends first.
func (at *Attachment) Sync(ctx context.Context) error {
	if spinwait.IsClosed(at.done) {
		return at.err
	}
	select {
	case <-at.source.Handled():
		return nil
	case <-at.done:
		return at.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Detach stops new records at once, and then waits as [Attachment.Sync] does. Unless ctx ended first, the agent is
// never called again. An agent that detaches itself passes a context that has ended.
func (at *Attachment) Detach(ctx context.Context) error {
	at.source.Close()
	select {
	case <-at.done:
		return at.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Dropped counts the records that found the agent's buffer full.
func (at *Attachment) Dropped() uint64 { return at.source.Dropped() }

// Err returns the panic or the failed Flush that detached the agent, or nil. That is also logged through log/slog.
func (at *Attachment) Err() error {
	if spinwait.IsClosed(at.done) {
		return at.err
	}
	return nil
}
