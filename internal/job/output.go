package job

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"path"
	"strings"

	"github.com/ringback-dev/ringback/internal/capacity"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/filename"
	"github.com/ringback-dev/ringback/wire"
)

// output is what a worker has sent, ready for its write.
type output struct {
	file *Staged // nil if there is none
	name string
	// resultBytes is the size of the result that comes with it.
	resultBytes int64
	// free is the room on the disks, or nil if the output is too small to need a check.
	free *store.Stored
}

// PutOutput stores the output of a leased job, in place of any earlier one.
func (s *Service) PutOutput(ctx context.Context, token, name string, content io.Reader) error {
	out := output{name: name}
	if err := s.stageOutput(ctx, token, &out, content); err != nil {
		return err
	}
	defer s.Discard(out.file)
	_, err := underLease(s, token, nil, func(tx *store.Tx, j *store.Job) (none struct{}, err error) {
		err = s.setOutput(tx, j, out)
		tx.PutJob(*j)
		return none, err
	})
	return keepIfUnsure(err, out.file)
}

// stageSuccess stores the output that comes with a success. A small one stays in memory, and needs no look at the lease or the disk.
func (s *Service) stageSuccess(ctx context.Context, token string, success wire.Success) (out output, err error) {
	out.resultBytes = int64(len(success.Result))
	var data []byte
	var content io.Reader
	if success.Output != nil {
		out.name, data = success.Output.Name, success.Output.Data
		content = bytes.NewReader(data)
	}
	if len(data) > MaxInline || out.resultBytes > MaxInline {
		err = s.stageOutput(ctx, token, &out, content)
	} else if content != nil {
		out.file, err = s.stage(ctx, staging{field: "output"}, content)
	}
	return out, err
}

// stageOutput checks the lease first, since its routes take no key and a stranger must not reach the disk. content may be nil.
func (s *Service) stageOutput(ctx context.Context, token string, out *output, content io.Reader) error {
	j, err := s.leased(ctx, token)
	if err != nil {
		return err
	}
	if content != nil {
		out.file, err = s.stage(ctx, staging{field: "output", account: j.Account, purpose: capacity.Output}, content)
		if err != nil {
			return err
		}
	}
	if out.file.stored().Files == 0 && out.resultBytes <= MaxInline {
		return nil
	}
	free, err := s.Disks.Free(ctx, capacity.Output)
	if err != nil {
		s.Discard(out.file)
		return err
	}
	out.free = &free
	return nil
}

func (s *Service) setOutput(tx *store.Tx, j *store.Job, out output) (err error) {
	if out.free != nil {
		a, _ := tx.Account(j.Account)
		more := out.file.stored().Plus(store.Stored{Rows: out.resultBytes})
		if err := capacity.Check(&a, more, *out.free, capacity.Output); err != nil {
			return err
		}
	}
	if out.file == nil {
		return nil
	}
	s.dropOutput(tx, j)
	j.OutputName, err = outputName(j.FileName, out.name)
	if err != nil {
		return err
	}
	j.OutputSize = out.file.size
	j.OutputFile, err = attach(tx, out.file)
	return err
}

// outputName puts an extension alone, or none, after the input's name.
func outputName(input, given string) (string, error) {
	switch {
	case given == "": // only the last extension goes, so that a.csv.gz comes back from gunzip as a.csv
		given = cmp.Or(strings.TrimSuffix(input, path.Ext(input)), "output")
	case given[0] == '.':
		given = cmp.Or(strings.TrimSuffix(input, filename.Extension(input)), "output") + given
	}
	return cleanName("name", given)
}
