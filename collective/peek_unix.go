//go:build unix

package collective

import (
	"errors"
	"net"
	"syscall"
)

// isQuiet reports whether a connection is open and has nothing to read. A read with a deadline would not do: it does not look at
// the socket if the goroutine has been held up meanwhile.
func isQuiet(conn net.Conn) (quiet bool) {
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Control(func(fd uintptr) { // it fails only if conn is closed
		_, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK) // Go's sockets do not block
		quiet = errors.Is(err, syscall.EAGAIN)
	})
	return quiet
}
