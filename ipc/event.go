package ipc

import (
	"errors"
	"fmt"
	"sync"

	"github.com/gpuq-go/gpuq/event"
	"github.com/gpuq-go/gpuq/internal/hal"
)

// The exporter keeps the latest record. Each call of an importer is a connection of its own, over which the record's state goes
// at once, and again when it ends. So a device never waits for another process, whose death fails what waits for it.

// Event is a place where several processes record events and wait for them, as with HIP's interprocess events. It serves
// any device, and is safe for concurrent use.
type Event struct {
	handle Handle
	stop   func() // nil in an importer

	mu     sync.Mutex
	closed bool
	latest *event.Event // in an importer, the last that it has asked for
	number uint64       // of latest, from 1
	owed   map[*notice]struct{}
}

// notice is the end of a record, which another process is waiting to be told.
type notice struct {
	link *link
	of   *event.Event
}

// eventRequest asks for the latest record, or with Records makes a new one.
type eventRequest struct {
	Records bool
	Known   uint64 // the number of the record that the importer is following already
}

// record is the state of one.
type record struct {
	Number  uint64
	Ended   bool
	Failure string
}

// NewEvent returns an exported event, which counts as complete until something is recorded. It lasts until Close.
func NewEvent() (_ *Event, err error) {
	never := event.NewUser()
	e := &Event{latest: never.Event, number: 1, owed: map[*notice]struct{}{}}
	if e.handle, e.stop, err = listen(eventTag, e.serve); err != nil {
		return nil, failed("NewEvent", err)
	}
	return e, never.Complete()
}

// ImportEvent opens another process's event.
func ImportEvent(h Handle) (*Event, error) {
	e := &Event{handle: h, owed: map[*notice]struct{}{}}
	if _, err := e.fetch(); err != nil {
		return nil, failed("ImportEvent", err)
	}
	return e, nil
}

// Handle returns what [ImportEvent] takes.
func (e *Event) Handle() Handle { return e.handle }

var errEventClosed = fmt.Errorf("the event is %w", hal.ErrClosed)

// Record makes the event stand for ev, in every process, from its return on. Earlier waits keep what they had.
func (e *Event) Record(ev *event.Event) error {
	if ev == nil {
		return failed("Record", hal.Invalid("the event is nil"))
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return failed("Record", errEventClosed)
	}
	if e.stop != nil {
		e.latest, e.number = ev, e.number+1
		return nil
	}
	l, r, err := e.ask(eventRequest{Records: true})
	if err != nil {
		return failed("Record", err)
	}
	e.latest, e.number = ev, r.Number
	n := e.owe(l, ev)
	go func() {
		defer l.close()
		e.tellAtEnd(n)
	}()
	return nil
}

// Latest returns the latest record of any process, for wait lists and waits. It fails if that does, or if the process that made
// it or the exporter ends first. When it returns, other processes have been sent the end of each record that had ended here.
func (e *Event) Latest() (*event.Event, error) {
	ev, err := e.fetch()
	return ev, failed("Latest", err)
}

func (e *Event) fetch() (*event.Event, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil, errEventClosed
	}
	e.tellEnded()
	if e.stop != nil {
		return e.latest, nil
	}
	l, r, err := e.ask(eventRequest{Known: e.number})
	switch {
	case err != nil:
		return nil, err
	case r.Ended && (r.Number != e.number || e.latest.Status() < event.Complete):
		user := event.NewUser()
		r.end(user)
		e.latest = user.Event
		l.close()
	case r.Number == e.number:
		l.close()
	default:
		user := event.NewUser()
		e.latest = user.Event
		go follow(l, user)
	}
	e.number = r.Number
	return e.latest, nil
}

func (e *Event) ask(request eventRequest) (*link, record, error) {
	l, err := e.handle.dial(eventTag)
	if err != nil {
		return nil, record{}, err
	}
	_ = send(l, request) // a failure shows in the reply
	r, err := receiveReply[record](l)
	if err != nil {
		l.close()
	}
	return l, r, err
}

func (e *Event) serve(l *link) {
	request, err := receive[eventRequest](l, patience)
	if err != nil {
		return
	}
	var user *event.User
	e.mu.Lock()
	if request.Records {
		user = event.NewUser()
		e.latest, e.number = user.Event, e.number+1
	}
	state := stateOf(e.latest)
	state.Number = e.number
	_ = send(l, state) // a failure shows in what follows
	var n *notice
	if user == nil && !state.Ended && e.number != request.Known {
		n = e.owe(l, e.latest)
	}
	e.mu.Unlock()

	if user != nil {
		follow(l, user)
	} else if n != nil {
		e.tellAtEnd(n)
	}
}

// maxFailure keeps a record within a socket's buffer, so that sending one never blocks.
const maxFailure = 8 << 10

func stateOf(ev *event.Event) (r record) {
	if r.Ended = ev.Status() >= event.Complete; r.Ended && ev.Err() != nil {
		r.Failure = "in another process: " + ev.Err().Error()
		r.Failure = r.Failure[:min(len(r.Failure), maxFailure)]
	}
	return r
}

// A goroutine waits for each notice to be due. But the process may see the record end, and exit, before that has run. So the
// calls that come before an exit send what is due themselves. All of these but tellAtEnd need the lock.

func (e *Event) owe(l *link, ev *event.Event) *notice {
	n := &notice{l, ev}
	e.owed[n] = struct{}{}
	e.tellIfEnded(n)
	return n
}

func (e *Event) tellAtEnd(n *notice) {
	<-n.of.Done()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.tellIfEnded(n)
}

func (e *Event) tellEnded() {
	for n := range e.owed {
		e.tellIfEnded(n)
	}
}

func (e *Event) tellIfEnded(n *notice) {
	if _, owed := e.owed[n]; !owed {
		return
	}
	if state := stateOf(n.of); state.Ended {
		delete(e.owed, n)
		_ = send(n.link, state) // the other side may be gone
	}
}

// follow gives user the end that the other side tells.
func follow(l *link, user *event.User) {
	defer l.close()
	r, err := receive[record](l, 0)
	if err != nil {
		r.Failure = "the process that recorded or exported the event has ended before the event did"
	}
	r.end(user)
}

func (r record) end(user *event.User) {
	if r.Failure == "" {
		_ = user.Complete() // only a second time fails
	} else {
		_ = user.Fail(errors.New(r.Failure))
	}
}

// Close makes the handle stale if this is the exporter. Records that are pending still reach those who wait for them. Call it
// before the process ends, or they may take one that has only just ended for lost. It returns nil.
func (e *Event) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.closed && e.stop != nil {
		e.stop()
	}
	e.closed = true
	e.tellEnded()
	return nil
}
