package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ringback-dev/ringback/internal/support/filename"
	"github.com/ringback-dev/ringback/wire"
)

// zipFlag goes with --output.
type zipFlag struct {
	Zip bool `help:"Save a job's several outputs as one zip, and not as files in a folder."`
}

// outputFlags say where the outputs of a job that is followed go.
type outputFlags struct {
	Output string `short:"o" placeholder:"PATH" help:"Wait, and save the output: to a file, into a folder, or with - to standard output."`
	zipFlag
}

// destination is where outputs go. With no path they are not fetched.
type destination struct {
	path   string
	folder bool
	// zip keeps a job's several outputs in one file.
	zip bool
	// shared says that the folder takes the outputs of several jobs.
	shared bool
}

// newDestination finds a mistake in the path before a job is spent on it.
func newDestination(to outputFlags, jobs int) (d destination, err error) {
	path := to.Output
	d = destination{path: path, zip: to.Zip || path == standardStream, shared: jobs > 1}
	switch {
	case path == "" && to.Zip:
		return d, errors.New("--zip: say where it goes with --output")
	case path == standardStream && d.shared:
		return d, errors.New("--output: standard output takes one job's output; name a folder")
	case path == "" || path == standardStream:
		return d, nil
	}
	info, err := os.Stat(path)
	exists := err == nil
	d.folder = d.shared || os.IsPathSeparator(path[len(path)-1]) || exists && info.IsDir()
	if d.folder {
		if err := os.MkdirAll(path, 0o777); err != nil {
			return d, fmt.Errorf("--output: %s cannot be the folder for the outputs (%w); name another", path, errors.Unwrap(err))
		}
		return d, nil
	}
	isStream := exists && !info.Mode().IsRegular()
	d.zip = d.zip || isStream || strings.EqualFold(filepath.Ext(path), ".zip")
	parent, err := os.Stat(filepath.Dir(path))
	if err != nil || !parent.IsDir() {
		return d, fmt.Errorf("--output: there is no folder %s; make it first", filepath.Dir(path))
	}
	return d, nil
}

// download saves a job's outputs, and returns the path that they took.
func (d destination) download(ctx context.Context, r *remote, job wire.Job) (path string, err error) {
	if len(job.Outputs) > 1 && !d.zip {
		return d.downloadEach(ctx, r, job)
	}
	output, err := r.Output(ctx, job.ID)
	if err != nil {
		return "", err
	}
	defer output.Close()
	switch {
	case d.path == standardStream:
		_, err = io.Copy(r.out, output)
	case d.folder:
		path, err = saveInto(d.path, cmp.Or(safeName(output.Name), safeName(job.ID), "output"), output)
	default:
		path = d.path
		err = replace(d.path, output)
	}
	if err != nil {
		return "", fmt.Errorf(`the output was not saved (%w); fetch it again with "ringback jobs output %s"`, err, job.ID)
	}
	return path, nil
}

// downloadEach saves a job's outputs as files, and returns their folder. If one breaks off, those before it stay.
func (d destination) downloadEach(ctx context.Context, r *remote, job wire.Job) (string, error) {
	notSaved := func(saved int, err error) error {
		return fmt.Errorf(`%d of %d outputs were saved (%w); fetch them again with "ringback jobs output %s --output FOLDER"`, saved, len(job.Outputs), err, job.ID)
	}
	folder, err := d.folderFor(job)
	if err != nil {
		return "", notSaved(0, err)
	}
	for i, file := range job.Outputs {
		output, err := r.OutputAt(ctx, job.ID, i)
		if err != nil {
			return "", notSaved(i, err)
		}
		_, err = saveInto(folder, cmp.Or(safeName(file.Name), fmt.Sprint("output-", i)), output)
		output.Close()
		if err != nil {
			return "", notSaved(i, err)
		}
	}
	return filepath.Clean(folder) + string(filepath.Separator), nil
}

// folderFor gives each of several jobs a folder of its own, since their outputs tend to have the same names.
func (d destination) folderFor(job wire.Job) (string, error) {
	switch {
	case d.shared:
		stem := strings.TrimSuffix(job.FileName, filename.Extension(job.FileName))
		return newFolder(d.path, cmp.Or(safeName(stem), "outputs"))
	case d.folder:
		return d.path, nil
	}
	err := os.Mkdir(d.path, 0o777)
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s is a file, and they need a folder or --zip", d.path)
	}
	return d.path, err
}
