//go:build linux && (amd64 || arm64)

package confine

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

const probeVariable = "CONFINE_TEST_PROBE"

// TestMain turns this program into a command that makes system calls, and prints the names of those that succeed.
func TestMain(m *testing.M) {
	probe := probes[os.Getenv(probeVariable)]
	if probe == nil {
		os.Exit(m.Run())
	}
	outcomes := probe(os.Args[1:])
	for _, name := range slices.Sorted(maps.Keys(outcomes)) {
		if outcomes[name] == nil {
			fmt.Println(name)
		}
	}
}

var probes = map[string]func(args []string) map[string]error{
	"inspect":  eachThreadOfTheParent(inspect),
	"signal":   eachThreadOfTheParent(signal),
	"truncate": truncate,
	"network":  network,
	"office":   office,
	"unix": func(addresses []string) map[string]error {
		return map[string]error{"path": dial("unix", addresses[0]), "abstract": dial("unix", addresses[1])}
	},
}

// eachThreadOfTheParent counts an attempt as a success if it succeeds on any thread.
func eachThreadOfTheParent(try func(process, thread int) map[string]error) func([]string) map[string]error {
	return func([]string) map[string]error {
		threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", os.Getppid()))
		if err != nil {
			panic(err)
		}
		succeeded := map[string]error{}
		for _, entry := range threads {
			thread, _ := strconv.Atoi(entry.Name())
			for name, err := range try(os.Getppid(), thread) {
				if err == nil {
					succeeded[name] = nil
				}
			}
		}
		return succeeded
	}
}

func inspect(_, thread int) map[string]error {
	outcomes := map[string]error{}
	for _, name := range []string{"environ", "mem", "maps"} {
		_, outcomes[name] = os.Open(fmt.Sprintf("/proc/%d/%s", thread, name))
	}
	_, outcomes["fd"] = os.Readlink(fmt.Sprintf("/proc/%d/fd/1", thread))
	outcomes["ptrace"] = unix.PtraceSeize(thread)
	outcomes["prlimit"] = unix.Prlimit(thread, unix.RLIMIT_CPU, nil, new(unix.Rlimit))
	// Only a call that is allowed gets as far as finding the address wrong.
	err := (&notification{pid: uint32(thread)}).read(make([]byte, 1), 0)
	if errors.Is(err, unix.EFAULT) {
		outcomes["process_vm_readv"] = nil
	}
	return outcomes
}

// signal sends signal 0, which is checked like any other and then dropped.
func signal(process, thread int) map[string]error {
	const queued = -1
	info := unix.Siginfo{Code: queued}
	outcomes := map[string]error{"kill": unix.Kill(thread, 0), "tgkill": unix.Tgkill(process, thread, 0)}
	outcomes["tkill"] = errorOf(unix.Syscall(unix.SYS_TKILL, uintptr(thread), 0, 0))
	outcomes["kill with high bits"] = errorOf(unix.Syscall(unix.SYS_KILL, uintptr(thread)|1<<32, 0, 0))
	outcomes["sigqueue"] = errorOf(unix.Syscall(unix.SYS_RT_SIGQUEUEINFO, uintptr(thread), 0, uintptr(unsafe.Pointer(&info))))
	outcomes["tgsigqueue"] = errorOf(unix.Syscall6(unix.SYS_RT_TGSIGQUEUEINFO, uintptr(process), uintptr(thread), 0, uintptr(unsafe.Pointer(&info)), 0, 0))
	fd, _ := unix.Open(fmt.Sprint("/proc/", thread), unix.O_RDONLY, 0)
	outcomes["pidfd"] = unix.PidfdSendSignal(fd, 0, nil, 0)
	return outcomes
}

func truncate(paths []string) map[string]error {
	outcomes := map[string]error{"truncate": unix.Truncate(paths[0], 0)}
	_, outcomes["open for neither"] = unix.Open(paths[0], unix.O_ACCMODE|unix.O_TRUNC, 0)
	_, outcomes["open for reading"] = unix.Open(paths[1], unix.O_RDONLY|unix.O_TRUNC, 0)
	_, outcomes["openat2"] = unix.Openat2(unix.AT_FDCWD, paths[1], &unix.OpenHow{Flags: unix.O_TRUNC})
	return outcomes
}

func network(addresses []string) map[string]error {
	outcomes := map[string]error{"tcp": dial("tcp", addresses[0]), "udp": dial("udp", addresses[1])}
	_, outcomes["unix"] = unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	return outcomes
}

// office does with a socket what LibreOffice does, which binds it again after it restarts.
func office(paths []string) map[string]error {
	serve := func(path string) error {
		address := unix.RawSockaddrUnix{Family: unix.AF_UNIX}
		for i, c := range []byte(path) {
			address.Path[i] = int8(c)
		}
		fd, _ := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
		defer unix.Close(fd)
		err := errorOf(unix.Syscall(unix.SYS_BIND, uintptr(fd), uintptr(unsafe.Pointer(&address)), unix.SizeofSockaddrUnix))
		if err != nil {
			return err
		}
		return errors.Join(unix.Listen(fd, 1), dial("unix", path))
	}
	return map[string]error{"first": serve(paths[0]), "again": serve(paths[0]), "elsewhere": serve(paths[1]), "own": serve(os.Getenv("OWN") + "/s")}
}

func dial(network, address string) error {
	conn, err := net.Dial(network, address)
	if err != nil {
		return err
	}
	_, err = conn.Write([]byte("a"))
	return err
}

func errorOf(_, _ uintptr, errno unix.Errno) error {
	if errno != 0 {
		return errno
	}
	return nil
}

func probeCommand(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env = []string{probeVariable + "=" + name, "GORACE=atexit_sleep_ms=0"}
	return cmd
}

// wantProbe wants just these of a probe's attempts to succeed in the sandbox.
func (b box) wantProbe(want string, name string, args ...string) {
	b.t.Helper()
	out, err := b.run(probeCommand(name, args...))
	got := strings.Join(strings.Fields(out), " ")
	if err != nil || got != want {
		b.t.Errorf("of the probe %s, %q succeeded, want %q (%v)", name, got, want, err)
	}
}

// wantUnconfined shows that a probe's attempts are sound, by how many succeed outside a sandbox.
func wantUnconfined(t *testing.T, want int, name string, args ...string) {
	t.Helper()
	out, err := probeCommand(name, args...).CombinedOutput()
	if err != nil || strings.Count(string(out), "\n") != want {
		t.Fatalf("unconfined, the probe %s gives %v and:\n%s", name, err, out)
	}
}

func TestTheParentCannotBeInspectedThroughAnyThread(t *testing.T) {
	if os.Geteuid() == 0 { // Many systems let no other user trace a parent.
		wantUnconfined(t, 7, "inspect")
	}
	onEachKernel(t, func(t *testing.T, version abi) {
		b := newBox(t, version, Policy{Program: os.Args[0]})
		b.wantProbe("", "inspect")
		b.can("cat /proc/self/maps /proc/self/environ /proc/cpuinfo")
	})
}

func TestTheParentCannotBeSignalledThroughAnyThread(t *testing.T) {
	wantUnconfined(t, 7, "signal")
	onEachKernel(t, func(t *testing.T, version abi) {
		b := newBox(t, version, Policy{Program: os.Args[0]})
		b.can("sleep 60 & kill $!")
		b.cannot("kill -0 $PPID")
		if version >= abiSignals {
			b.wantProbe("", "signal")
		}
	})
}

// mainThreadsFilters returns the line of the process's status that counts them.
func mainThreadsFilters() string {
	status, _ := os.ReadFile("/proc/self/status")
	return regexp.MustCompile(`Seccomp_filters:.*`).FindString(string(status))
}

var filtersAtTheStart = mainThreadsFilters()

func TestRingbackItselfIsNeverConfined(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "secret")
	put(t, secret)
	b := newBox(t, ownKernel(t), Policy{Secrets: []string{secret}})
	run := Run{Folder: t.TempDir()}
	for range 200 {
		release, err := b.Start(run, func() error { return nil })
		check(t, err)
		release()
		_, err = os.ReadFile(secret)
		check(t, err)
	}
	filters := mainThreadsFilters()
	if filters == "" || filters != filtersAtTheStart {
		t.Errorf("the main thread has %q, and began with %q", filters, filtersAtTheStart)
	}
}

func TestNoFileCanBeEmptiedWithoutTheRightToWriteIt(t *testing.T) {
	t.Chdir(t.TempDir())
	put(t, "secret", "script")
	wantUnconfined(t, 4, "truncate", "secret", "script")
	onEachKernel(t, func(t *testing.T, version abi) {
		b := newBox(t, version, Policy{Program: os.Args[0], Secrets: []string{"secret"}})
		b.wantProbe("", "truncate", "secret", "script")
		b.can("echo a > $OWN/a; : > $OWN/a; test ! -s $OWN/a")
	})
}

func TestTheNetworkCanBeTurnedOff(t *testing.T) {
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer tcp.Close()
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	check(t, err)
	defer udp.Close()
	addresses := []string{tcp.Addr().String(), udp.LocalAddr().String()}
	onEachKernel(t, func(t *testing.T, version abi) {
		newBox(t, version, Policy{Program: os.Args[0]}).wantProbe("tcp udp unix", "network", addresses...)
		newBox(t, version, Policy{Program: os.Args[0], NoNetwork: true}).wantProbe("unix", "network", addresses...)
	})
}

func TestOnlyLibreOfficesSocketIsBoundInTmp(t *testing.T) {
	socket := fmt.Sprint("/tmp/OSL_PIPE_confine_test_", os.Getpid())
	onEachKernel(t, func(t *testing.T, version abi) {
		b := newBox(t, version, Policy{Program: os.Args[0]})
		b.wantProbe("again first own", "office", socket, filepath.Join(t.TempDir(), "s"))
		_, err := os.Lstat(socket)
		if err == nil {
			t.Errorf("%s was left behind", socket)
		}
	})
}

func TestOthersUnixSocketsAreClosedUnlessOpened(t *testing.T) {
	t.Chdir(t.TempDir())
	addresses := []string{"socket", fmt.Sprint("@confine-test-", os.Getpid())}
	for _, address := range addresses {
		l, err := net.Listen("unix", address)
		check(t, err)
		defer l.Close()
	}
	onEachKernel(t, func(t *testing.T, version abi) {
		want := ""
		switch {
		case version < abiSignals:
			want = "abstract path"
		case version < abiSockets:
			want = "path"
		default:
			newBox(t, version, Policy{Program: os.Args[0], Write: []string{"socket"}}).wantProbe("path", "unix", addresses...)
		}
		newBox(t, version, Policy{Program: os.Args[0]}).wantProbe(want, "unix", addresses...)
	})
}
