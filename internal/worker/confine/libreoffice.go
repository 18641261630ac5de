//go:build linux && (amd64 || arm64)

package confine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"golang.org/x/sys/unix"
)

// maxOfficeSockets bounds the links that one run can have made in /tmp.
const maxOfficeSockets = 64

var officeSocketPath = regexp.MustCompile(`^/tmp/OSL_PIPE_[\w.-]+$`)

// holdOfficeBinds picks out the binds whose address has the length that LibreOffice gives.
var holdOfficeBinds = filterRule{unix.SYS_BIND, unix.SECCOMP_RET_USER_NOTIF, []condition{is(2, unix.SizeofSockaddrUnix)}}

// officeSockets binds LibreOffice's sockets for it, during one run.
//
// LibreOffice does not start unless it can make and remove a socket in /tmp,
// whatever TMPDIR says. Landlock would extend those rights to all beneath /tmp:
// other runs' folders, and perhaps the data folder. So the socket is made in the
// run's own folder, with a link to it where LibreOffice expects it.
type officeSockets struct {
	folder string
	links  map[string]bool
}

// serveOfficeSockets answers the binds that reach the listener fd until stop is called.
func serveOfficeSockets(fd int, folder string) (stop func()) {
	_ = unix.SetNonblock(fd, true) // It cannot fail on an open descriptor, and has Go's poller do the waiting.
	file := os.NewFile(uintptr(fd), "seccomp")
	sockets := &officeSockets{folder: folder, links: map[string]bool{}}
	done := make(chan struct{})
	go func() {
		defer close(done)
		listen(file, sockets.handle)
	}()
	return func() {
		_ = file.Close()
		<-done
		for link := range sockets.links {
			_ = os.Remove(link)
		}
	}
}

func (o *officeSockets) handle(l listener, bind *notification) bool {
	var address [unix.SizeofSockaddrUnix]byte
	err := bind.read(address[:], bind.args[1])
	// The path follows two bytes that name the address family.
	path := unix.ByteSliceToString(address[2:])
	if err != nil || !officeSocketPath.MatchString(path) {
		return false
	}
	err = o.link(path)
	if err != nil {
		return false
	}
	socket, err := o.bind(filepath.Base(path))
	if err != nil {
		return false
	}
	defer unix.Close(socket)
	err = l.replaceFD(bind, uint32(bind.args[0]), socket)
	return err == nil
}

// link points path into the run's folder. LibreOffice binds the same path again each time it restarts.
func (o *officeSockets) link(path string) error {
	if o.links[path] {
		return nil
	}
	if len(o.links) == maxOfficeSockets {
		return errors.New("too many sockets")
	}
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		_ = os.Remove(path) // A killed worker may have left a link to nothing.
	}
	err = os.Symlink(filepath.Join(o.folder, filepath.Base(path)), path)
	if err != nil {
		return err
	}
	o.links[path] = true
	return nil
}

// bind returns a socket that is bound to name in the run's folder.
func (o *officeSockets) bind(name string) (int, error) {
	folder, err := unix.Open(o.folder, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(folder)
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	_ = unix.Unlinkat(folder, name, 0)
	// The folder's own path may be too long for an address.
	err = unix.Bind(socket, &unix.SockaddrUnix{Name: fmt.Sprintf("/proc/self/fd/%d/%s", folder, name)})
	if err != nil {
		_ = unix.Close(socket)
		return 0, err
	}
	return socket, nil
}
