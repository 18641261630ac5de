package worker

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/ringback-dev/ringback/client"
)

// safeExtension is all of a customer's file name that reaches a path. Programs
// such as LibreOffice pick the format by it.
var safeExtension = regexp.MustCompile(`(?:\.tar)?\.[A-Za-z0-9]{1,10}$`)

// files are those of one run. Its folder is made only when something needs it.
type files struct {
	dir     string
	dirMade bool
	// inputExtension is that of a bare {input}.
	inputExtension string
	jobInput       string
	stdin          *os.File
	stdinMade      bool
}

func (f *files) path(file placeholder, extension string) string {
	if file == inputFile {
		extension = cmp.Or(extension, f.inputExtension)
	}
	return filepath.Join(f.dir, string(file)+extension)
}

func (f *files) makeDir() error {
	if f.dirMade {
		return nil
	}
	f.dirMade = true
	return os.Mkdir(f.dir, 0o700)
}

func (f *files) create(name string) (*os.File, error) {
	if err := f.makeDir(); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(f.dir, name), os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
}

func (f *files) write(name string, content io.Reader) error {
	file, err := f.create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Close())
}

// prepare puts the job's file and its input where the command expects them.
func (f *files) prepare(ctx context.Context, t *client.Task, c *command) error {
	if len(c.uses) > 0 {
		if err := f.makeDir(); err != nil {
			return err
		}
	}
	if len(t.Job.Input) > 0 {
		f.jobInput = filepath.Join(f.dir, "job-input.json")
		if err := cmp.Or(f.makeDir(), os.WriteFile(f.jobInput, t.Job.Input, 0o600)); err != nil {
			return err
		}
	}
	switch {
	case c.uses[inputFile]:
		// A copy, never a link: the command may change it, and another run needs the original.
		f.inputExtension = cmp.Or(c.extensions[inputFile], safeExtension.FindString(t.Job.FileName))
		return t.ReadInput(ctx, func(file io.Reader) error { return f.write(string(inputFile)+f.inputExtension, file) })
	case t.HasFile():
		return t.ReadInput(ctx, f.openStdin)
	}
	return nil
}

// openStdin makes standard input a real file and not a pipe: some programs
// seek in it, and a broken download must not look like its end.
func (f *files) openStdin(file io.Reader) (err error) {
	if local, ok := file.(*os.File); ok {
		if f.stdin, err = duplicate(local); err == nil {
			return nil
		}
	}
	f.closeStdin() // This may be a download's second try.
	// It lies beside the run's folder, since making and removing one costs more than a small job.
	if f.stdin, err = os.OpenFile(f.dir+".stdin", os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return err
	}
	f.stdinMade = true
	if _, err = io.Copy(f.stdin, file); err == nil {
		_, err = f.stdin.Seek(0, io.SeekStart)
	}
	return err
}

func (f *files) closeStdin() {
	if f.stdin != nil {
		_ = f.stdin.Close()
	}
	if f.stdinMade {
		_ = os.Remove(f.stdin.Name())
	}
	f.stdin, f.stdinMade = nil, false
}

func (f *files) remove() {
	f.closeStdin()
	if f.dirMade {
		removeAll(f.dir)
	}
}
