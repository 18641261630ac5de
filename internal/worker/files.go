package worker

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/worker/cmdline"
)

// What a run's folder holds beside the placeholders' files.
const (
	homeName  = ".home"
	tempName  = ".tmp"
	namesName = ".file-names"
)

// files are those of one run. The command can change all that is in its folder.
type files struct {
	dir      string
	inputs   []staged
	jobInput string
	stdin    *os.File
}

// paths returns what the placeholders become.
func (f *files) paths() cmdline.Paths {
	paths := cmdline.Paths{Of: f.path}
	for _, input := range f.inputs {
		paths.Inputs = append(paths.Inputs, filepath.Join(f.dir, input.name()))
	}
	return paths
}

func (f *files) path(file cmdline.File, extension string) string {
	if file == cmdline.Input {
		extension = cmp.Or(extension, f.inputs[0].extension)
	}
	return filepath.Join(f.dir, string(file)+extension)
}

func (f *files) names() string { return filepath.Join(f.dir, namesName) }
func (f *files) home() string  { return filepath.Join(f.dir, homeName) }
func (f *files) temp() string  { return filepath.Join(f.dir, tempName) }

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

// prepare puts the job's files and its input where the command expects them.
func (f *files) prepare(ctx context.Context, t *client.Task, c *command) error {
	folders := []string{f.dir, f.home(), f.temp()}
	if c.Uses(cmdline.Outputs) {
		folders = append(folders, f.path(cmdline.Outputs, ""))
	}
	for _, dir := range folders {
		err := os.Mkdir(dir, 0o700)
		if err != nil {
			return err
		}
	}
	err := f.describe(t)
	if err != nil {
		return err
	}
	switch {
	case c.Uses(cmdline.Inputs):
		for i := range f.inputs {
			err = t.ReadInputAt(ctx, i, f.copyTo(f.inputs[i]))
			if err != nil {
				return err
			}
		}
	case c.Uses(cmdline.Input):
		return t.ReadInput(ctx, f.copyTo(f.inputs[0]))
	case t.HasFile():
		return t.ReadInput(ctx, f.openStdin)
	}
	return nil
}

// describe writes the files that the command's variables name.
func (f *files) describe(t *client.Task) error {
	var names strings.Builder
	for _, file := range t.Files() {
		names.WriteString(file.Name + "\n") // The server takes no name with a line break.
	}
	err := os.WriteFile(f.names(), []byte(names.String()), 0o600)
	if err != nil || len(t.Job.Input) == 0 {
		return err
	}
	f.jobInput = filepath.Join(f.dir, "job-input.json")
	return os.WriteFile(f.jobInput, t.Job.Input, 0o600)
}

// copyTo makes a copy, never a link: the command may change it, and another run needs the original.
func (f *files) copyTo(input staged) func(io.Reader) error {
	return func(file io.Reader) error { return f.write(input.name(), file) }
}

// openStdin makes standard input a real file and not a pipe: some programs
// seek in it, and a broken download must not look like its end.
func (f *files) openStdin(file io.Reader) (err error) {
	local, ok := file.(*os.File)
	if ok {
		f.stdin, err = duplicate(local)
		if err == nil {
			return nil
		}
	}
	f.closeStdin() // This may be a download's second try.
	f.stdin, err = f.create(".stdin")
	if err != nil {
		return err
	}
	_, err = io.Copy(f.stdin, file)
	if err == nil {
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
