package eventstate

// Step is work that takes a queue's lock, and so is put off until its finder holds none. A step returns the steps that
// follow from it instead of calling them. So a chain of dependencies of any depth runs in a loop, and no two queues'
// locks nest.
type Step interface {
	Step() (next []Step)
}

// Run runs steps and all that follows from them. The caller holds no lock.
func Run(steps []Step) {
	for len(steps) > 0 {
		steps = following(steps, takeFirst(steps).Step())
	}
}

// takeFirst clears the step's place before it runs, after which a StepRoom may be used again.
func takeFirst(steps []Step) (first Step) {
	first, steps[0] = steps[0], nil
	return first
}

// following drops the first of steps, and adds the steps that it returned.
func following(steps, next []Step) []Step {
	if len(steps) == 1 {
		return next
	}
	return append(steps[1:], next...)
}

// StepRoom saves the allocation for a step that is usually the only one. It is free again once that step has begun.
type StepRoom [1]Step

// Append returns steps with one more.
func (r *StepRoom) Append(steps []Step, step Step) []Step {
	if steps == nil {
		steps = r[:0]
	}
	return append(steps, step)
}

// WatchStep returns [Event.Watch] as a Step.
func (e *Event) WatchStep() Step { return (*watchStep)(e) }

type watchStep Event

func (w *watchStep) Step() []Step { return (*Event)(w).Watch() }

// isObsolete reports whether a waiter no longer needs to run, as when its command was cancelled.
func isObsolete(s Step) bool {
	waiter, ok := s.(interface{ Obsolete() bool })
	return ok && waiter.Obsolete()
}
