package worker

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/support/filename"
)

// safeExtension is all of a customer's file name that reaches a path. Programs
// such as LibreOffice pick the format by it.
var safeExtension = regexp.MustCompile(`(?:\.[A-Za-z0-9]{1,10}){1,2}$`)

// The folders inside a run's own.
const (
	homeName = ".home"
	tempName = ".tmp"
)

// files are those of one run. The command can change all that is in its folder.
type files struct {
	dir string
	// inputExtension is that of a bare {input}.
	inputExtension string
	jobInput       string
	stdin          *os.File
}

func (f *files) path(file placeholder, extension string) string {
	if file == inputFile {
		extension = cmp.Or(extension, f.inputExtension)
	}
	return filepath.Join(f.dir, string(file)+extension)
}

func (f *files) home() string { return filepath.Join(f.dir, homeName) }
func (f *files) temp() string { return filepath.Join(f.dir, tempName) }

// create is safe only before the command starts, since it would follow a link.
func (f *files) create(name string) (*os.File, error) {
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
	for _, dir := range []string{f.dir, f.home(), f.temp()} {
		err := os.Mkdir(dir, 0o700)
		if err != nil {
			return err
		}
	}
	if len(t.Job.Input) > 0 {
		f.jobInput = filepath.Join(f.dir, "job-input.json")
		err := os.WriteFile(f.jobInput, t.Job.Input, 0o600)
		if err != nil {
			return err
		}
	}
	switch {
	case c.uses[inputFile]:
		// A copy, never a link: the command may change it, and another run needs the original.
		f.inputExtension = cmp.Or(c.extensions[inputFile], safeExtension.FindString(filename.Extension(t.Job.FileName)))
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
	f.stdin, err = f.create(".stdin")
	if err != nil {
		return err
	}
	if _, err = io.Copy(f.stdin, file); err == nil {
		_, err = f.stdin.Seek(0, io.SeekStart)
	}
	return err
}

func (f *files) closeStdin() {
	if f.stdin != nil {
		_ = f.stdin.Close()
	}
	f.stdin = nil
}

func (f *files) remove() {
	f.closeStdin()
	removeAll(f.dir)
}
