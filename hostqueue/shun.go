package hostqueue

// A shun lasts for minShun bursts. One that follows the last within maxShun bursts is shunGrowth times as long.
const minShun, maxShun, shunGrowth = 4, 64, 4

// shun is a time in which a queue gathers nothing. With one processor, the flusher cannot submit a burst's last
// launches while the enqueuer computes, so gathering would delay them. A system that suspends the process causes the
// same delay, but seldom, and must not cost much batching. So only delays that recur lead to a long shun.
type shun struct {
	length int // of the latest, in bursts
	age    int // the bursts that have begun since it did
}

func (s *shun) isOn() bool { return s.age < s.length }

func (s *shun) burstBegan() { s.age++ }

func (s *shun) begin() {
	switch {
	case s.isOn():
	case s.age < s.length+maxShun:
		*s = shun{length: min(max(s.length*shunGrowth, minShun), maxShun)}
	default:
		*s = shun{length: minShun}
	}
}
