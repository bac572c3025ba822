package eventstate

// Task is a step that needs a goroutine to itself, because it may block. Its Step method calls [Start].
//
// Waking a thread costs more than a launch. So a goroutine that has finished one task goes on with the task that it
// has released: a stream's watcher runs the host function that waited for the stream, and then the next watcher.
type Task interface {
	Step
	// Run returns the task that its goroutine should do next, or nil.
	Run() Task
}

// Start runs t on a new goroutine.
func Start(t Task) []Step {
	go runTasks(t)
	return nil
}

func runTasks(t Task) {
	for t != nil {
		t = t.Run()
	}
}

// IsTask reports whether s is a Task.
func IsTask(s Step) bool {
	_, ok := s.(Task)
	return ok
}

// Relay is [Run] for a task that has nothing left to do. If the steps lead to exactly one task, Relay returns it for
// the caller to run. If they lead to several, it starts them all: a new goroutine is queued on its maker's processor,
// where a task that the maker kept would delay it.
func Relay(steps []Step) Task {
	var kept Task
	tasks := 0
	for len(steps) > 0 {
		var next []Step
		step := takeFirst(steps)
		switch t, isTask := step.(Task); {
		case !isTask:
			next = step.Step()
		case tasks == 0:
			kept, tasks = t, 1
		default:
			Start(t)
			tasks++
		}
		steps = following(steps, next)
	}
	if tasks > 1 {
		Start(kept)
		return nil
	}
	return kept
}
