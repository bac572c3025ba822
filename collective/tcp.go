package collective

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"net"
	"time"

	"github.com/gpuq-go/gpuq/internal/hal"
)

// handshake bounds how long either side waits for the other's first message.
const handshake = 10 * time.Second

// guest is a connection that has sent a request.
type guest struct {
	net.Conn
	request
	verdict verdict
}

// receive is rank 0's side. Each connection has a goroutine until it has sent its request, so that none holds up another.
func (m *Meeting) receive(ctx context.Context, newID func() (ID, error)) (id ID, w wires, err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", m.Address)
	if err != nil {
		return id, nil, err
	}
	open, shut := context.WithCancel(ctx)
	defer shut()
	defer listener.Close()
	arrivals, guests := make(chan guest), map[int]guest{}
	go m.accept(open, listener, arrivals)
	defer func() {
		for _, g := range guests {
			if err != nil {
				_ = g.Close()
			}
		}
	}()

	var last refusal
	for len(guests) < m.Size-1 {
		select {
		case <-ctx.Done():
			return id, nil, fmt.Errorf("%s: %w", m.missing(func(rank int) bool { return guests[rank].Conn != nil }, last), ctx.Err())
		case g := <-arrivals:
			if earlier, taken := guests[int(g.Rank)]; g.verdict == admitted && taken && !earlier.hasGone() {
				g.verdict = rankTaken
			}
			if g.verdict == admitted {
				guests[int(g.Rank)] = g
			} else {
				last = m.refuse(g)
			}
		}
		if len(guests) == m.Size-1 {
			maps.DeleteFunc(guests, func(_ int, g guest) bool { return g.hasGone() })
		}
	}
	_ = listener.Close()
	if id, err = newID(); err != nil {
		return id, nil, err
	}
	w = wires{}
	for rank, g := range guests {
		_, _ = g.Write(encode(m.newAnswer(g.request, admitted, id))) // the lifeline finds out if it has gone
		w[rank] = g.Conn
	}
	return id, w, nil
}

// hasGone closes the connection of a guest that is no longer there. Its rank may start again.
func (g guest) hasGone() bool {
	if isQuiet(g.Conn) {
		return false
	}
	_ = g.Close()
	return true
}

func (m *Meeting) refuse(g guest) refusal {
	_, _ = g.Write(encode(m.newAnswer(g.request, g.verdict, ID{}))) // as a courtesy; it fits the socket's buffer
	_ = g.Close()
	return refusal{g.Rank, g.verdict}
}

// accept outlasts any error, such as a lack of descriptors because of idle connections.
func (m *Meeting) accept(open context.Context, listener net.Listener, arrivals chan<- guest) {
	for {
		if conn, err := listener.Accept(); err == nil {
			go m.greet(open, conn, arrivals)
		} else if pause(open) != nil {
			return
		}
	}
}

func (m *Meeting) greet(open context.Context, conn net.Conn, arrivals chan<- guest) {
	g, hello := guest{Conn: conn}, greeting{magic, newNonce()}
	err := exchange(open, conn, handshake, encode(hello), &g.request)
	if err != nil || g.Magic != magic {
		_ = conn.Close()
		return
	}
	g.verdict = m.judge(g.request, hello.Nonce)
	select {
	case arrivals <- g:
	case <-open.Done():
		_ = conn.Close()
	}
}

// exchange sends a message, and reads one until ctx ends or patience, if it is not 0, has run out.
func exchange[T greeting | request | answer](ctx context.Context, conn net.Conn, patience time.Duration, send []byte, reply *T) error {
	if patience > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
	_, err := conn.Write(send)
	if err == nil {
		err = binary.Read(conn, binary.LittleEndian, reply)
	}
	if !keep() {
		return errors.New("no answer has come")
	}
	return err
}

// visit is the side of every other rank. It tries again until rank 0 admits or refuses it.
func (m *Meeting) visit(ctx context.Context) (ID, wires, error) {
	var last error
	for {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", m.Address)
		if err == nil {
			var id ID
			if id, err = m.ask(ctx, conn); err == nil {
				return id, wires{0: conn}, nil
			}
			_ = conn.Close()
		}
		if errors.Is(err, hal.ErrInvalid) {
			return ID{}, nil, err
		}
		if last == nil || conn != nil || ctx.Err() == nil { // a dial that ctx has cut short says nothing
			last = err
		}
		if err := pause(ctx); err != nil {
			return ID{}, nil, fmt.Errorf("%w (%s)", err, last.Error())
		}
	}
}

func (m *Meeting) ask(ctx context.Context, conn net.Conn) (ID, error) {
	var hello greeting
	if err := exchange(ctx, conn, handshake, nil, &hello); err != nil {
		return ID{}, fmt.Errorf("what listens there has not greeted as rank 0 does: %w", err)
	}
	if hello.Magic != magic {
		return ID{}, hal.Invalid("another kind of program listens there; choose another port")
	}
	r, a := m.newRequest(newNonce(), hello.Nonce), new(answer)
	if err := exchange(ctx, conn, 0, encode(r), a); err != nil {
		return ID{}, fmt.Errorf("rank 0 was waiting for other ranks: %w", err)
	}
	return m.open(*a, r)
}
