package collective

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var theID = ID(bytes.Repeat([]byte("0123456789abcdef"), 8))

func freeAddress(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, l.Close())
	return l.Addr().String()
}

// attend starts a rank. Its outcome is nil if it has got the ID.
func attend(ctx context.Context, m Meeting, rank int) <-chan error {
	outcome := make(chan error, 1)
	m.Rank = rank
	go func() {
		ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
		defer cancel()
		id, w, err := m.hold(ctx, func() (ID, error) { return theID, nil })
		if err == nil && id != theID {
			err = io.ErrUnexpectedEOF
		}
		for _, conn := range w {
			_ = conn.Close()
		}
		outcome <- err
	}()
	return outcome
}

func dial(t *testing.T, address string) (conn net.Conn) {
	require.Eventually(t, func() bool {
		conn, _ = net.Dial("tcp", address)
		return conn != nil
	}, 10*time.Second, time.Millisecond)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func eachPlace(t *testing.T, test func(*testing.T, Meeting)) {
	t.Run("address", func(t *testing.T) { test(t, Meeting{Size: 3, Token: "ours", Address: freeAddress(t)}) })
	t.Run("file", func(t *testing.T) { test(t, Meeting{Size: 3, Token: "ours", File: filepath.Join(t.TempDir(), "meet")}) })
}

func TestRanksMeetInAnyOrderAndStrangersDoNot(t *testing.T) {
	eachPlace(t, func(t *testing.T, m Meeting) {
		early := attend(t.Context(), m, 2)
		time.Sleep(50 * time.Millisecond)
		host := attend(t.Context(), m, 0)
		stranger, tokenless, larger := m, m, m
		stranger.Token, tokenless.Token, larger.Size = "theirs", "", 4
		assert.ErrorContains(t, <-attend(t.Context(), stranger, 1), "another token")
		assert.ErrorContains(t, <-attend(t.Context(), tokenless, 1), "another token")
		assert.ErrorContains(t, <-attend(t.Context(), larger, 1), "another size")
		for _, outcome := range []<-chan error{attend(t.Context(), m, 1), early, host} {
			assert.NoError(t, <-outcome)
		}
		if m.File != "" {
			left, _ := filepath.Glob(m.File + "*")
			assert.Empty(t, left)
		} else if conn, err := net.Dial("tcp", m.Address); !assert.Error(t, err, "it still listens") {
			_ = conn.Close()
		}
	})
}

func TestAMeetingThatTimesOutSaysWhoIsMissing(t *testing.T) {
	eachPlace(t, func(t *testing.T, m Meeting) {
		m.Size = 100
		for rank, words := range []string{"rank(s) 1, 2, 3, 4, 5, 6, 7, 8, and more", "deadline exceeded"} {
			brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
			err := <-attend(brief, m, rank)
			cancel()
			assert.ErrorIs(t, err, context.DeadlineExceeded)
			assert.ErrorContains(t, err, words)
		}
	})
}

func TestGarbledAndIdleConnectionsStopNothing(t *testing.T) {
	m := Meeting{Size: 2, Address: freeAddress(t)}
	host, idle := attend(t.Context(), m, 0), dial(t, m.Address)
	for _, text := range []string{"", "GET / HTTP/1.1\r\n\r\n", string(magic[:]) + "short", string(magic[:]) + rand.Text() + rand.Text() + rand.Text()} {
		_, err := io.WriteString(dial(t, m.Address), text)
		require.NoError(t, err)
	}
	require.NoError(t, dial(t, m.Address).Close())
	start := time.Now()
	require.NoError(t, <-attend(t.Context(), m, 1))
	require.NoError(t, <-host)
	heard, _ := io.ReadAll(idle)
	assert.LessOrEqual(t, len(heard), len(encode(greeting{})))
	assert.Less(t, time.Since(start), handshake, "the idle connection was waited for, or left open")
}

// attendTwice starts a rank twice. The refusal of one shows that the meeting has the other, whose outcome is returned.
func attendTwice(ctx context.Context, t *testing.T, m Meeting, rank int) <-chan error {
	first, second := attend(ctx, m, rank), attend(ctx, m, rank)
	var refused error
	select {
	case refused = <-first:
		first = second
	case refused = <-second:
	}
	if rank == 0 && m.Address != "" {
		assert.ErrorContains(t, refused, "address already in use")
	} else {
		assert.ErrorContains(t, refused, "has come as this rank")
	}
	return first
}

// crash ends a rank, and puts back the files that it removes, as a process that is killed would leave them.
func crash(t *testing.T, m Meeting, rank int, cancel func(), outcome <-chan error) {
	left := map[string][]byte{}
	paths, _ := filepath.Glob(fmt.Sprint(m.File, ".", rank, "*"))
	for _, path := range paths {
		if content, err := os.ReadFile(path); err == nil {
			left[path] = content
		}
	}
	cancel()
	require.ErrorIs(t, <-outcome, context.Canceled)
	for path, content := range left {
		require.NoError(t, os.WriteFile(path, content, 0o600))
	}
}

func TestARankMayStartAgainButNotTwice(t *testing.T) {
	eachPlace(t, func(t *testing.T, m Meeting) {
		host := attend(t.Context(), m, 0)
		ctx, cancel := context.WithCancel(t.Context())
		crash(t, m, 1, cancel, attendTwice(ctx, t, m, 1))
		again := attendTwice(t.Context(), t, m, 1)
		for _, outcome := range []<-chan error{attend(t.Context(), m, 2), again, host} {
			assert.NoError(t, <-outcome)
		}
	})
}

func TestARankThatHasDiedIsWaitedForAgain(t *testing.T) {
	eachPlace(t, func(t *testing.T, m Meeting) {
		host := attend(t.Context(), m, 0)
		ctx, cancel := context.WithCancel(t.Context())
		crash(t, m, 1, cancel, attendTwice(ctx, t, m, 1))
		last := attend(t.Context(), m, 2)
		time.Sleep(200 * time.Millisecond)
		require.Empty(t, host, "the meeting has ended without rank 1")
		for _, outcome := range []<-chan error{attend(t.Context(), m, 1), last, host} {
			assert.NoError(t, <-outcome)
		}
	})
}

func TestRankZeroMayStartAgainButNotTwice(t *testing.T) {
	eachPlace(t, func(t *testing.T, m Meeting) {
		ctx, cancel := context.WithCancel(t.Context())
		host := attendTwice(ctx, t, m, 0)
		early := attendTwice(t.Context(), t, m, 1)
		crash(t, m, 0, cancel, host)
		for _, outcome := range []<-chan error{attend(t.Context(), m, 0), attend(t.Context(), m, 2), early} {
			assert.NoError(t, <-outcome)
		}
	})
}

func TestAGuestSaysHowFarItHasCome(t *testing.T) {
	eachPlace(t, func(t *testing.T, m Meeting) {
		ctx, cancel := context.WithCancel(t.Context())
		early := attend(ctx, m, 1)
		time.Sleep(50 * time.Millisecond)
		host, other := attend(t.Context(), m, 0), attend(ctx, m, 1)
		select { // the refusal of one shows that rank 0 has the other
		case <-early:
			early = other
		case <-other:
		}
		cancel()
		assert.ErrorContains(t, <-early, "was waiting for other ranks")
		for _, outcome := range []<-chan error{attend(t.Context(), m, 1), attend(t.Context(), m, 2), host} {
			assert.NoError(t, <-outcome)
		}
	})
}

func TestManyRanksMeet(t *testing.T) {
	eachPlace(t, func(t *testing.T, m Meeting) {
		m.Size = 64
		var outcomes []<-chan error
		for rank := range m.Size {
			outcomes = append(outcomes, attend(t.Context(), m, rank))
		}
		for _, outcome := range outcomes {
			assert.NoError(t, <-outcome)
		}
	})
}

func TestRankZeroSaysWhomItHasRefused(t *testing.T) {
	eachPlace(t, func(t *testing.T, m Meeting) {
		ctx, cancel := context.WithCancel(t.Context())
		host, stranger := attend(ctx, m, 0), m
		stranger.Token = "theirs"
		require.Error(t, <-attend(t.Context(), stranger, 2))
		cancel()
		assert.ErrorContains(t, <-host, "rank(s) 1, 2 (a rank 2 was refused: rank 0 has another token)")
	})
}

func TestAnotherServerIsNamed(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer l.Close()
	go func() {
		if conn, err := l.Accept(); err == nil {
			_, _ = io.WriteString(conn, "220 this is a server of some other kind\r\n")
			_ = conn.Close()
		}
	}()
	m := Meeting{Size: 2, Address: l.Addr().String()}
	assert.ErrorContains(t, <-attend(t.Context(), m, 1), "another kind of program")
	assert.ErrorContains(t, <-attend(t.Context(), m, 0), "address already in use")
}

func TestOldFilesAndOldAnswersAreOfNoUse(t *testing.T) {
	m := Meeting{Rank: 1, Size: 3, Token: "ours", File: filepath.Join(t.TempDir(), "meet")}
	hello := greeting{magic, newNonce()}
	old := m.newRequest(newNonce(), hello.Nonce)
	asked, answered := m.paths(old)
	garbled, empty := m.paths(request{Rank: 2})
	users := m.File + ".1.log"
	for path, content := range map[string][]byte{
		m.greetingPath(): encode(hello), asked: encode(reply{hello.Nonce, old}), answered: encode(m.newAnswer(old, admitted, ID{1})),
		garbled: []byte("garbled"), empty: nil, users: nil,
	} {
		require.NoError(t, os.WriteFile(path, content, 0o600))
	}
	for _, outcome := range []<-chan error{attend(t.Context(), m, 2), attend(t.Context(), m, 1), attend(t.Context(), m, 0)} {
		require.NoError(t, <-outcome)
	}
	left, _ := filepath.Glob(m.File + "*")
	assert.Equal(t, []string{users}, left)

	assert.Equal(t, wrongToken, m.judge(old, newNonce()))
	assert.NotContains(t, string(encode(m.newAnswer(old, admitted, theID))), "0123456789")
	_, err := m.open((&Meeting{Token: "theirs"}).newAnswer(old, admitted, theID), old)
	assert.ErrorContains(t, err, "not from a rank 0 with this token")
}

func TestTheLaunchersVariablesAreRead(t *testing.T) {
	read := func(changes ...string) (Meeting, error) {
		all := append([]string{"RANK", "1\r", "WORLD_SIZE", " 2", "MASTER_ADDR", "::1", "MASTER_PORT", "29500", "GPUQ_MEETING_FILE", "", "GPUQ_MEETING_TOKEN", "t"}, changes...)
		for i := 0; i < len(all); i += 2 {
			t.Setenv(all[i], all[i+1])
		}
		return MeetingFromEnv()
	}
	m, err := read()
	require.NoError(t, err)
	assert.Equal(t, Meeting{Rank: 1, Size: 2, Address: "[::1]:29500", Token: "t"}, m)
	for words, change := range map[string][]string{
		"MASTER_ADDR is not set": {"MASTER_ADDR", ""}, `RANK is "one"`: {"RANK", "one"}, "rank 2 of 2": {"RANK", "2"},
		"a port from 1 to 65535": {"MASTER_PORT", "0"}, "must be rank 0's host": {"MASTER_ADDR", "[]"},
		`"node0:29500" must be one name`: {"MASTER_ADDR", "node0:29500"}, "no port or scheme": {"MASTER_ADDR", "tcp://node0"},
	} {
		_, err := read(change...)
		assert.ErrorContains(t, err, words)
	}
	assert.ErrorContains(t, (&Meeting{Size: 2}).check(), "either an Address or a File")
}
