package collective

import (
	"context"
	"fmt"
	"os"
)

// rollCall is rank 0's side of a meeting through files, which file.go describes.
type rollCall struct {
	*Meeting
	hello   greeting
	known   map[nonce]bool // the guests that were there before the present greeting
	refused refusal
	kept    map[string]bool // the answers of refused guests, who remove them
}

func (m *Meeting) answerFiles(ctx context.Context, newID func() (ID, error)) (ID, error) {
	c := &rollCall{Meeting: m, known: map[nonce]bool{}, kept: map[string]bool{}}
	if _, err := m.guestFiles(); err != nil {
		return ID{}, err
	}
	defer func() {
		if !c.isReplaced() {
			_ = os.Remove(m.greetingPath()) // one that stays does no harm
		}
	}()
	guests, err := c.gather(ctx)
	if err != nil {
		return ID{}, err
	}
	id, err := newID()
	if err != nil {
		return ID{}, err
	}
	c.sweep()
	for _, r := range guests {
		if err := c.answer(r[0], admitted, id); err != nil {
			return ID{}, err
		}
	}
	return id, nil
}

// gather returns once each rank has one guest, and all of those live.
func (c *rollCall) gather(ctx context.Context) (guests map[int][]request, err error) {
	for err = c.greet(); err == nil; {
		if c.isReplaced() {
			return nil, refusals[rankTaken]
		}
		if guests, err = c.readReplies(); err != nil {
			break
		}
		switch duplicate, complete := duplicateIn(guests), len(guests) == c.Size-1; {
		case duplicate == nil && !complete:
		case c.noteNewcomers(guests):
			err = c.greet()
		case duplicate != nil:
			err = c.refuse(*duplicate, rankTaken)
		default:
			return guests, nil
		}
		if err := pause(ctx); err != nil {
			return nil, fmt.Errorf("%s: %w", c.missing(func(rank int) bool { return guests[rank] != nil }, c.refused), err)
		}
	}
	return nil, err
}

func (c *rollCall) greet() error {
	c.hello = greeting{magic, newNonce()}
	return store(c.greetingPath(), encode(c.hello))
}

// isReplaced reports whether another rank 0 has come since. The later one goes on, as it must after a restart.
func (c *rollCall) isReplaced() bool {
	found, err := load[greeting](c.greetingPath())
	return err == nil && found.Magic == magic && found != c.hello
}

// readReplies returns, by rank, the guests that have replied to the present greeting. It refuses those who do not belong.
func (c *rollCall) readReplies() (map[int][]request, error) {
	paths, err := c.guestFiles()
	guests := map[int][]request{}
	for i := 0; i < len(paths) && err == nil; i++ {
		found, unreadable := load[reply](paths[i])
		r := found.Request
		if _, answered := c.paths(r); unreadable != nil || found.Challenge != c.hello.Nonce || c.kept[answered] {
			continue
		}
		if v := c.judge(r, c.hello.Nonce); v == admitted {
			guests[int(r.Rank)] = append(guests[int(r.Rank)], r)
		} else {
			err = c.refuse(r, v)
		}
	}
	return guests, err
}

func duplicateIn(guests map[int][]request) *request {
	for _, same := range guests {
		if len(same) > 1 {
			return &same[1]
		}
	}
	return nil
}

// noteNewcomers reports whether any of the guests has replied for the first time.
func (c *rollCall) noteNewcomers(guests map[int][]request) bool {
	before := len(c.known)
	for _, same := range guests {
		for _, r := range same {
			c.known[r.Nonce] = true
		}
	}
	return len(c.known) > before
}

func (c *rollCall) refuse(r request, v verdict) error {
	_, answered := c.paths(r)
	c.kept[answered], c.refused = true, refusal{r.Rank, v}
	return c.answer(r, v, ID{})
}

func (c *rollCall) answer(r request, v verdict, id ID) error {
	_, answered := c.paths(r)
	return store(answered, encode(c.newAnswer(r, v, id)))
}

// sweep removes the replies, and with them what dead guests have left.
func (c *rollCall) sweep() {
	paths, _ := c.guestFiles() // what stays does no harm
	for _, path := range paths {
		if !c.kept[path] {
			_ = os.Remove(path)
		}
	}
}
