package eventstate

// Callback hears that a status was reached, or that the event failed short of it. It is an interface, so that package event can
// convert the status without allocating a closure.
type Callback interface {
	Call(Status, error)
}

// OnStatus has fn called exactly once, on another goroutine, when s is reached or no longer can be.
func (e *Event) OnStatus(s Status, fn Callback) {
	l := e.listen(OnHost)
	l.callbacks.add(min(s, Complete), fn)
	l.startCallbacks(e)
	l.mu.Unlock()
	Run(e.Watch())
}

// callbackList keeps callbacks by the status that they wait for, and then by age. Most events have one at most, which needs no
// allocation.
type callbackList struct {
	only       Callback // nil once there is a byStatus
	onlyStatus Status
	byStatus   *[Complete + 1][]Callback
}

func (c *callbackList) add(s Status, fn Callback) {
	if c.only != nil {
		c.byStatus = new([Complete + 1][]Callback)
		c.byStatus[c.onlyStatus], c.only = []Callback{c.only}, nil
	}
	if c.byStatus == nil {
		c.only, c.onlyStatus = fn, s
	} else {
		c.byStatus[s] = append(c.byStatus[s], fn)
	}
}

// due returns the lowest status that has a callback to call.
func (c *callbackList) due(state uint32) (Status, bool) {
	if c.byStatus == nil {
		return c.onlyStatus, c.only != nil && uint32(c.onlyStatus) <= state
	}
	for s := Created; s <= Complete && uint32(s) <= state; s++ {
		if len(c.byStatus[s]) > 0 {
			return s, true
		}
	}
	return 0, false
}

// take removes the oldest callback of a status that is due.
func (c *callbackList) take(s Status) (fn Callback) {
	if c.byStatus == nil {
		fn, c.only = c.only, nil
		return fn
	}
	fn, c.byStatus[s][0] = c.byStatus[s][0], nil
	c.byStatus[s] = c.byStatus[s][1:]
	return fn
}

// needsCaller reports whether a callback is due and no goroutine is there to call it. If so, a caller task must be
// started. Each event has its own, so that a callback that blocks delays no other event's. It needs l.mu.
func (l *listeners) needsCaller(e *Event) bool {
	if _, ok := l.callbacks.due(e.state.Load()); !ok || l.calling {
		return false
	}
	l.calling = true
	return true
}

// startCallbacks starts a caller task if one is needed. It needs l.mu.
func (l *listeners) startCallbacks(e *Event) {
	if l.needsCaller(e) {
		Start((*caller)(e))
	}
}

// caller is the task that calls an event's callbacks.
type caller Event

func (c *caller) Step() []Step { return Start(c) }

func (c *caller) Run() Task {
	e := (*Event)(c)
	l := e.listeners.Load()
	exiting := true
	defer func() { // another goroutine carries on after a callback's runtime.Goexit
		if exiting {
			l.mu.Lock()
			l.calling = false
			l.startCallbacks(e)
			l.mu.Unlock()
		}
	}()
	for {
		l.mu.Lock()
		state := e.state.Load()
		s, ok := l.callbacks.due(state)
		if !ok {
			l.calling, exiting = false, false
			l.mu.Unlock()
			return nil
		}
		fn := l.callbacks.take(s)
		l.mu.Unlock()

		if uint32(s) <= state&^failedBit {
			fn.Call(s, nil)
		} else {
			fn.Call(Failed, *e.err)
		}
	}
}
