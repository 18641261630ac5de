package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"time"
)

const (
	// termGrace lets a command clean up, or pass the signal on to a container, before it is killed.
	termGrace = 2 * time.Second
	// linger lets a filter that the command left behind, as in cmd > >(gzip), finish writing.
	linger = 250 * time.Millisecond
	// abandonAfter ends the wait for a daemon that left the group and kept a pipe.
	abandonAfter = 2 * time.Second
)

// launcher calls start in the way that confines its process. Unless it fails, release ends what that took.
type launcher func(start func() error) (release func(), err error)

// execute runs cmd in a process group of its own, and leaves none of the group
// behind. A nil stdout joins stderr. If ctx ends first, the error is its error.
func execute(ctx context.Context, cmd *exec.Cmd, launch launcher, stdout, stderr io.Writer) (*os.ProcessState, error) {
	// The pipes of os/exec would make Wait last as long as any background child that holds them.
	var pipes pipes
	defer pipes.close()
	err := pipes.connect(cmd, stdout, stderr)
	if err != nil {
		return nil, err
	}
	var group *group
	release, err := launch(func() (err error) {
		group, err = startGroup(cmd)
		return err
	})
	pipes.closeWriters()
	if errors.Is(err, fs.ErrNotExist) && exists(cmd.Path) {
		return nil, fmt.Errorf("%w: check its #! line, and that it has no Windows line ends", err)
	}
	if err != nil {
		return nil, err
	}
	defer release()

	exited := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		group.terminate()
		inTime := await(exited, termGrace)
		if !inTime {
			_ = cmd.Process.Kill()
		}
	})
	waitErr := cmd.Wait()
	close(exited)
	interrupted := !stop()

	pipes.wait(linger)
	group.kill()
	pipes.wait(abandonAfter)
	copyErr := pipes.close()

	if cmd.ProcessState == nil {
		return nil, waitErr
	}
	// A service manager may signal the worker and its commands together. That
	// is a clean stop, whichever of the two hears of it first.
	if !interrupted && askedToStop(cmd.ProcessState) {
		interrupted = await(ctx.Done(), linger)
	}
	if interrupted {
		return nil, ctx.Err()
	}
	return cmd.ProcessState, copyErr
}

// await reports whether done closed within limit.
func await(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// pipes copy what a command writes.
type pipes []*pipe

type pipe struct {
	r, w *os.File
	done chan struct{}
	// err is the destination's, and may be read once done is closed.
	err error
}

var copyBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func (ps *pipes) connect(cmd *exec.Cmd, stdout, stderr io.Writer) (err error) {
	cmd.Stderr, err = ps.open(stderr)
	if err != nil {
		return err
	}
	cmd.Stdout = cmd.Stderr
	if stdout != nil {
		cmd.Stdout, err = ps.open(stdout)
	}
	return err
}

func (ps *pipes) open(dst io.Writer) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &pipe{r: r, w: w, done: make(chan struct{})}
	*ps = append(*ps, p)
	go p.copyTo(dst)
	return w, nil
}

func (p *pipe) copyTo(dst io.Writer) {
	defer close(p.done)
	defer p.r.Close() // If dst fails, the command must not block on a full pipe.
	buf := copyBuffers.Get().(*[32 << 10]byte)
	defer copyBuffers.Put(buf)
	for p.err == nil {
		n, err := p.r.Read(buf[:])
		if err != nil {
			return
		}
		_, p.err = dst.Write(buf[:n])
	}
}

func (ps *pipes) closeWriters() {
	for _, p := range *ps {
		_ = p.w.Close()
	}
}

// wait gives the pipes up to limit to reach their end.
func (ps *pipes) wait(limit time.Duration) {
	deadline := time.Now().Add(limit)
	for _, p := range *ps {
		await(p.done, time.Until(deadline))
	}
}

// close stops the copying, and returns the first error of a destination.
func (ps *pipes) close() (err error) {
	ps.closeWriters()
	for _, p := range *ps {
		_ = p.r.Close()
		<-p.done
		err = cmp.Or(err, p.err)
	}
	return err
}
