//go:build unix

package egress

import (
	"errors"
	"net"
	"syscall"
)

// quiet reports, without waiting, whether an idle socket is still open and has
// nothing to read. Some servers write a 408 as they hang up, which must not be
// taken for the answer to the next request.
func quiet(socket net.Conn) bool {
	tcp, ok := socket.(*net.TCPConn)
	if !ok {
		return true
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return false
	}
	var readErr error
	err = raw.Control(func(fd uintptr) {
		var b [1]byte
		_, readErr = syscall.Read(int(fd), b[:])
	})
	return err == nil && errors.Is(readErr, syscall.EAGAIN)
}
