package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/support/filename"
	"github.com/ringback-dev/ringback/internal/worker/cmdline"
)

// outputsName is the folder {outputs} within a run's own.
const outputsName = string(cmdline.Outputs)

// uploadFolder sends the files of {outputs}, once all are known to be fit.
func (r *run) uploadFolder(ctx context.Context, hasResult bool) error {
	written, err := r.listOutputs()
	if err != nil {
		return err
	}
	err = r.checkCount(len(written))
	if err != nil {
		return err
	}
	if len(written) == 0 && hasResult {
		return nil
	}
	if len(written) == 0 {
		r.note("the command exited 0, but {outputs} is empty")
		return &client.Failure{Message: noOutputMessage}
	}
	sortNaturally(written)
	names := outputNames(written, r.files.inputs)

	opener := &outputOpener{run: r}
	defer opener.close()
	outputs := make([]client.Output, len(written))
	for i, name := range written {
		size, err := opener.size(name)
		if err != nil {
			return err
		}
		err = r.checkSize(cmdline.Outputs, size)
		if err != nil {
			return err
		}
		outputs[i] = client.Output{Name: names[i], Content: io.NewSectionReader(outputReader{opener, name}, 0, size)}
	}
	return r.task.PutOutputs(ctx, outputs...)
}

// listOutputs returns the names in {outputs}. It reads no more of them than it takes to see that there are too many.
func (r *run) listOutputs() ([]string, error) {
	folder, err := r.files.open(outputsName, fs.ModeDir)
	if err != nil {
		return nil, unfit(err, "outputs: the folder was removed or replaced")
	}
	defer folder.Close()
	count := 0 // all
	if r.task.MaxOutputs > 0 {
		count = r.task.MaxOutputs + 1
	}
	names, err := folder.Readdirnames(count)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	return names, err
}

// unfit turns an error that the command caused into the job's failure. Any other is this machine's.
func unfit(err error, message string) error {
	if errors.Is(err, errNotPlain) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return &client.Failure{Message: message}
	}
	return err
}

// outputOpener keeps one output open at a time, so that a thousand take one descriptor.
type outputOpener struct {
	run  *run
	name string
	file *os.File
}

func (o *outputOpener) open(name string) (*os.File, error) {
	if o.file != nil && o.name == name {
		return o.file, nil
	}
	o.close()
	file, err := o.run.openWritten(filepath.Join(outputsName, name))
	if err != nil {
		return nil, unfit(err, fmt.Sprintf("outputs: %s is not a plain file that can be read; a link, a folder or a pipe is no output", filename.Mend(name)))
	}
	o.name = name
	o.file = file
	return file, nil
}

func (o *outputOpener) size(name string) (int64, error) {
	file, err := o.open(name)
	if err != nil {
		return 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (o *outputOpener) close() {
	if o.file != nil {
		_ = o.file.Close()
	}
	o.file = nil
}

// outputReader reads one output, which it opens when its turn comes.
type outputReader struct {
	opener *outputOpener
	name   string
}

func (r outputReader) ReadAt(p []byte, offset int64) (int, error) {
	file, err := r.opener.open(r.name)
	if err != nil {
		return 0, err
	}
	n, err := file.ReadAt(p, offset)
	if errors.Is(err, io.EOF) {
		// Nothing reads past the size that the file had, so a process that the command left behind has cut it.
		return n, &client.Failure{Message: fmt.Sprintf("outputs: %s changed after the command had ended", filename.Mend(r.name))}
	}
	return n, err
}
