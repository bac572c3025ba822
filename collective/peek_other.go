//go:build !unix

package collective

import "net"

// isQuiet is never reached by a Meet, which has failed for want of NCCL by then.
func isQuiet(net.Conn) bool { return true }
