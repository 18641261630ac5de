//go:build !unix

package egress

import "net"

// quiet cannot look at a socket without waiting on this system. A connection
// that has died is found when it is used, and the request is sent again.
func quiet(net.Conn) bool { return true }
