package collective

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gpuq-go/gpuq/internal/sys/lazyregexp"
)

// Rank 0 writes its greeting to FILE.0. A guest replies to each new greeting in FILE.RANK.NONCE, and gets its answer in
// FILE.RANK.NONCE.answer.
//
// A file does not show whether its writer still lives. So rank 0 admits nobody, and calls nobody a duplicate, until those guests have
// replied to a further greeting. That takes no clock, which a shared folder's delays would upset.

// reply is a request with the nonce of the greeting that it is for.
type reply struct {
	Challenge nonce
	Request   request
}

var guestSuffix = lazyregexp.New(`^\.\d+\.[0-9a-f]{32}(\.answer)?$`)

func (m *Meeting) greetingPath() string { return m.File + ".0" }

func (m *Meeting) paths(r request) (asked, answered string) {
	asked = fmt.Sprintf("%s.%d.%x", m.File, uint32(r.Rank), r.Nonce)
	return asked, asked + ".answer"
}

// guestFiles returns the paths of all replies and answers, whichever run has left them.
func (m *Meeting) guestFiles() (paths []string, err error) {
	folder, prefix := filepath.Split(m.File)
	entries, err := os.ReadDir(filepath.Dir(m.File))
	for _, entry := range entries {
		if suffix, ok := strings.CutPrefix(entry.Name(), prefix); ok && guestSuffix().MatchString(suffix) {
			paths = append(paths, folder+entry.Name())
		}
	}
	return paths, err
}

func load[T greeting | reply | answer](path string) (message T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return message, err
	}
	defer file.Close()
	err = binary.Read(file, binary.LittleEndian, &message)
	return message, err
}

// store replaces a file in one step.
func store(path string, content []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// askByFile is the side of every rank but 0.
func (m *Meeting) askByFile(ctx context.Context) (ID, error) {
	if _, err := os.Stat(filepath.Dir(m.File)); err != nil {
		return ID{}, err
	}
	last := reply{Request: m.newRequest(newNonce(), nonce{})}
	asked, answered := m.paths(last.Request)
	defer func() { _, _ = os.Remove(asked), os.Remove(answered) }() // either may be absent
	for {
		if a, err := load[answer](answered); err == nil {
			return m.open(a, last.Request)
		}
		if hello, err := load[greeting](m.greetingPath()); err == nil && hello.Magic == magic && hello.Nonce != last.Challenge {
			last = reply{hello.Nonce, m.newRequest(last.Request.Nonce, hello.Nonce)}
			if err := store(asked, encode(last)); err != nil {
				return ID{}, err
			}
		}
		if err := pause(ctx); err != nil {
			return ID{}, fmt.Errorf("rank 0 has not come, or was waiting for other ranks: %w", err)
		}
	}
}
