package collective

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/platform"
)

// Meeting says where the ranks of a group get its [ID] from rank 0: at an Address, or through a File.
type Meeting struct {
	Rank, Size int

	// Address is a host and a port. Rank 0 listens there, and nowhere else, until all have come. The connections then stay,
	// so that every rank hears at once when another dies or is aborted.
	Address string
	// File is a path in a folder that all ranks share. They use files whose names begin with it, and remove those.
	File string
	// Token, if it is set, keeps out whoever lacks it. It is never sent, and hides the ID on its way.
	Token string

	_ struct{}
}

// MeetingFromEnv reads RANK, WORLD_SIZE, MASTER_ADDR and MASTER_PORT, as launchers set them, and GPUQ_MEETING_TOKEN.
// GPUQ_MEETING_FILE takes the place of the address.
func MeetingFromEnv() (Meeting, error) {
	var errs []error
	text := func(name string) string {
		value := strings.TrimSpace(os.Getenv(name))
		if value == "" {
			errs = append(errs, hal.Invalid("%s is not set", name))
		}
		return value
	}
	number := func(name string) int {
		value := text(name)
		n, err := strconv.Atoi(value)
		if err != nil && value != "" {
			errs = append(errs, hal.Invalid("%s is %q, and not a number", name, value))
		}
		return n
	}
	m := Meeting{
		Rank: number("RANK"), Size: number("WORLD_SIZE"),
		File: strings.TrimSpace(os.Getenv("GPUQ_MEETING_FILE")), Token: strings.TrimSpace(os.Getenv("GPUQ_MEETING_TOKEN")),
	}
	if m.File == "" {
		m.Address = net.JoinHostPort(strings.Trim(text("MASTER_ADDR"), "[]"), strconv.Itoa(number("MASTER_PORT")))
	}
	if errs == nil {
		errs = append(errs, m.check())
	}
	return m, failed("MeetingFromEnv", errors.Join(errs...))
}

func (m *Meeting) check() error {
	if (m.Address == "") == (m.File == "") {
		return hal.Invalid("a meeting needs either an Address or a File")
	}
	if m.Address != "" {
		host, port, _ := net.SplitHostPort(m.Address)
		if n, _ := strconv.ParseUint(port, 10, 32); host == "" || n == 0 || n > 65535 {
			return hal.Invalid("the address %q must be rank 0's host and a port from 1 to 65535, as in node0:29500", m.Address)
		}
		if _, err := netip.ParseAddr(host); err != nil && strings.ContainsAny(host, ":/, ") {
			return hal.Invalid("rank 0's host %q must be one name or IP address, with no port or scheme", host)
		}
	}
	return checkRank(m.Rank, m.Size)
}

// Meet is [Join] for ranks that have no ID yet. They may start in any order, and start again until all have come. Each waits for
// the others until ctx ends.
func Meet(ctx context.Context, gpu *platform.Context, meeting Meeting) (*Group, error) {
	const call = "Meet"
	m, err := newMember(gpu, meeting.Rank, meeting.Size)
	if err := cmp.Or(meeting.check(), err); err != nil {
		return nil, failed(call, err)
	}
	id, w, err := meeting.hold(ctx, func() (ID, error) { return newID(m.device) })
	if err != nil {
		return nil, failed(call, fmt.Errorf("rank %d at %s: %w", m.rank, meeting.Address+meeting.File, err))
	}
	m.lifeline = w
	w.listen(m)
	if err := m.join(ctx, id); err != nil {
		return nil, failed(call, err)
	}
	return &Group{m}, nil
}

// hold returns the ID that newID has made on rank 0, and any connections.
func (m *Meeting) hold(ctx context.Context, newID func() (ID, error)) (id ID, w wires, err error) {
	switch {
	case m.Size == 1:
		id, err = newID()
	case m.File != "" && m.Rank == 0:
		id, err = m.answerFiles(ctx, newID)
	case m.File != "":
		id, err = m.askByFile(ctx)
	case m.Rank == 0:
		return m.receive(ctx, newID)
	default:
		return m.visit(ctx)
	}
	return id, w, err
}

// Rank 0 sends a greeting, a guest a request, and rank 0 an answer. The nonces make each proof good for one meeting, so that
// nothing old or overheard is of use.

type (
	nonce [16]byte
	proof [sha256.Size]byte
)

var magic = [8]byte{'g', 'p', 'u', 'q', 'm', 't', 'g', 1}

type greeting struct {
	Magic [8]byte
	Nonce nonce
}

type request struct {
	Magic      [8]byte
	Rank, Size int32
	Nonce      nonce
	Proof      proof
}

type answer struct {
	Nonce   nonce // the request's
	Verdict verdict
	ID      ID // masked
	Proof   proof
}

type verdict uint8

const (
	admitted verdict = iota
	wrongToken
	wrongSize
	rankTaken
)

var refusals = map[verdict]error{
	wrongToken: hal.Invalid("rank 0 has another token"),
	wrongSize:  hal.Invalid("rank 0 expects a group of another size"),
	rankTaken:  hal.Invalid("another process has come as this rank"),
}

// refusal is the last guest that rank 0 has turned away, which often explains why a rank is missing.
type refusal struct {
	rank int32
	why  verdict // admitted if there is none
}

func newNonce() (n nonce) {
	_, _ = rand.Read(n[:]) // it never fails
	return n
}

func encode[T greeting | request | reply | answer](message T) []byte {
	bytes, _ := binary.Append(nil, binary.LittleEndian, message) // each has a fixed size
	return bytes
}

func (m *Meeting) prove(parts ...[]byte) proof {
	mac := hmac.New(sha256.New, []byte(m.Token))
	for _, part := range parts {
		mac.Write(part)
	}
	return proof(mac.Sum(nil))
}

func (m *Meeting) newRequest(own, challenge nonce) request {
	r := request{Magic: magic, Rank: int32(m.Rank), Size: int32(m.Size), Nonce: own}
	r.Proof = m.prove([]byte("request"), challenge[:], encode(r))
	return r
}

// judge says whether a request is that of a guest of this meeting.
func (m *Meeting) judge(r request, challenge nonce) verdict {
	given := r.Proof
	r.Proof = proof{}
	switch want := m.prove([]byte("request"), challenge[:], encode(r)); {
	case !hmac.Equal(given[:], want[:]):
		return wrongToken
	case int(r.Size) != m.Size || r.Rank < 1 || r.Rank >= r.Size:
		return wrongSize
	}
	return admitted
}

// mask is its own inverse.
func (m *Meeting) mask(id ID, n nonce) ID {
	for i := range len(id) / len(proof{}) {
		for j, b := range m.prove([]byte("mask"), n[:], []byte{byte(i)}) {
			id[i*len(proof{})+j] ^= b
		}
	}
	return id
}

// newAnswer gives nothing that depends on the token to a guest that is refused.
func (m *Meeting) newAnswer(r request, v verdict, id ID) answer {
	a := answer{Nonce: r.Nonce, Verdict: v}
	if v == admitted {
		a.ID = m.mask(id, r.Nonce)
		a.Proof = m.prove([]byte("answer"), encode(a))
	}
	return a
}

func (m *Meeting) open(a answer, r request) (ID, error) {
	if err := refusals[a.Verdict]; err != nil {
		return ID{}, err
	}
	given := a.Proof
	a.Proof = proof{}
	if want := m.prove([]byte("answer"), encode(a)); a.Nonce != r.Nonce || !hmac.Equal(given[:], want[:]) {
		return ID{}, hal.Invalid("the answer is not from a rank 0 with this token")
	}
	return m.mask(a.ID, r.Nonce), nil
}

// missing names the ranks that have not come, for an error.
func (m *Meeting) missing(hasCome func(rank int) bool, last refusal) string {
	var ranks []string
	for rank := 1; rank < m.Size && len(ranks) <= 8; rank++ {
		if !hasCome(rank) {
			ranks = append(ranks, strconv.Itoa(rank))
		}
	}
	if len(ranks) > 8 {
		ranks[8] = "and more"
	}
	text := "still waiting for rank(s) " + strings.Join(ranks, ", ")
	if ranks == nil {
		text = "the last rank had only just come"
	}
	if last.why != admitted {
		text += fmt.Sprintf(" (a rank %d was refused: %v)", last.rank, refusals[last.why])
	}
	return text
}

// pause waits before the next try, and returns the end of ctx.
func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-time.After(20 * time.Millisecond):
	}
	return ctx.Err()
}
