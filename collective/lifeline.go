package collective

import (
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"time"
)

// lifeline tells the other ranks how a member has ended, by one call of either method. NCCL notices a peer's end only where
// sockets carry the data, and not over NVLink or shared memory.
type lifeline interface {
	abort(rank int, cause error)
	leave(final tally) // in good order
}

// inProcess is the ranks of a JoinAll.
type inProcess []*member

func (siblings inProcess) abort(rank int, cause error) {
	for _, m := range siblings {
		m.Abort(fmt.Errorf("%w; rank %d was the first to know", cause, rank))
	}
}

func (siblings inProcess) leave(final tally) {
	for rank, m := range siblings {
		if rank != final.Rank {
			m.noteDeparture(final)
		}
	}
}

// wires are the connections of a meeting, by the rank at their other end. Rank 0 has one to each other rank, and so passes news on.
type wires map[int]net.Conn

// news is what goes over a wire, as JSON: that a rank has left in good order, or else why the sender was aborted.
type news struct {
	Left  *tally
	Cause string
}

const (
	maxCause = 2048
	// grace lets a command end that a rank had finished before it exited without a Close. It also bounds the wait for ranks that
	// have stopped reading.
	grace = time.Second
)

func (w wires) abort(_ int, cause error) {
	text := strings.TrimPrefix(cause.Error(), ErrAborted.Error()+": ")
	w.end(news{Cause: text[:min(len(text), maxCause)]})
}

func (w wires) leave(final tally) { w.end(news{Left: &final}) }

// end leaves the closing to listenTo. A socket that is closed while news comes in is reset, and may lose what it has yet to send.
func (w wires) end(last news) {
	w.tell(last)
	for _, conn := range w {
		_ = conn.SetReadDeadline(time.Now().Add(grace))
	}
}

func (w wires) tell(n news) {
	message, _ := json.Marshal(n) // it has only numbers and text
	for _, conn := range w {
		_ = conn.SetWriteDeadline(time.Now().Add(grace))
		_, _ = conn.Write(message) // the other end may be gone
	}
}

// listen tells m what becomes of the other ranks.
func (w wires) listen(m *member) {
	for rank := range w {
		go w.listenTo(rank, m)
	}
}

// listenTo returns once either end of a rank's wire has ended.
func (w wires) listenTo(rank int, m *member) {
	defer w[rank].Close()
	for decoder := json.NewDecoder(w[rank]); ; {
		var n news
		if err := decoder.Decode(&n); err != nil {
			if m.failure() == nil {
				time.Sleep(grace)
				m.Abort(fmt.Errorf("rank %d has ended without closing the group, or cannot be reached", rank))
			}
			return
		}
		if n.Left == nil {
			m.Abort(fmt.Errorf("rank %d says %q", rank, n.Cause))
			return
		}
		if m.noteDeparture(*n.Left); m.rank == 0 {
			w.tell(n)
		}
		if n.Left.Rank == rank {
			return
		}
	}
}
