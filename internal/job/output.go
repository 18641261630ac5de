package job

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"iter"
	"path"
	"strings"

	"github.com/ringback-dev/ringback/internal/capacity"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/filename"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// MaxInlineOutputs is how many bytes of one job's small outputs wait in memory for their commit. The rest go to the file store.
const MaxInlineOutputs = 4 << 20

// Part is one output on its way from a worker.
type Part struct {
	Name    string
	Content io.Reader
}

// output is what a worker has sent, ready for its write.
type output struct {
	files []Upload
	// single says that the name of its one file may be an extension alone, or empty.
	single bool
	// resultBytes is the size of the result that comes with it.
	resultBytes int64
	// free is the room on the disks, or nil if the output is too small to need a check.
	free *store.Stored
}

func onePart(name string, content io.Reader) iter.Seq2[Part, error] {
	return func(yield func(Part, error) bool) { yield(Part{name, content}, nil) }
}

// PutOutput stores the output of a leased job, in place of any earlier ones.
func (s *Service) PutOutput(ctx context.Context, token, name string, content io.Reader) error {
	return s.putOutputs(ctx, token, &output{single: true}, onePart(name, content))
}

// PutOutputs stores several, all or none.
func (s *Service) PutOutputs(ctx context.Context, token string, parts iter.Seq2[Part, error]) error {
	return s.putOutputs(ctx, token, new(output), parts)
}

func (s *Service) putOutputs(ctx context.Context, token string, out *output, parts iter.Seq2[Part, error]) error {
	defer func() { s.Discard(out.files...) }()
	if err := s.stageOutputs(ctx, token, out, parts); err != nil {
		return err
	}
	_, err := underLease(s, token, nil, func(tx *store.Tx, j *store.Job) (none struct{}, err error) {
		s.dropFiles(tx, j, &j.Outputs)
		err = s.setOutputs(tx, j, out)
		tx.PutJob(*j)
		return none, err
	})
	keepIfUnsure(err, out.files)
	return err
}

// stageSuccess stores the output that comes with a success. A small one stays in memory, and needs no look at the lease or the disk.
func (s *Service) stageSuccess(ctx context.Context, token string, out *output, success *wire.Success) error {
	out.single = true
	out.resultBytes = int64(len(success.Result))
	given := success.Output
	switch {
	case given == nil && out.resultBytes <= MaxInline:
		return nil
	case given == nil:
		return s.stageOutputs(ctx, token, out, func(func(Part, error) bool) {})
	case len(given.Data) > MaxInline || out.resultBytes > MaxInline:
		return s.stageOutputs(ctx, token, out, onePart(given.Name, bytes.NewReader(given.Data)))
	}
	file, err := s.stage(ctx, staging{field: "output"}, bytes.NewReader(given.Data))
	if err == nil {
		out.files = []Upload{{given.Name, file}}
	}
	return err
}

// stageOutputs checks the lease first, since its routes take no key and a stranger must not reach the disk.
func (s *Service) stageOutputs(ctx context.Context, token string, out *output, parts iter.Seq2[Part, error]) error {
	j, err := s.leased(ctx, token)
	if err != nil {
		return err
	}
	how := staging{field: "output", account: j.Account, purpose: capacity.Output}
	names := map[string]bool{}
	var inMemory int64
	for part, err := range parts {
		if err == nil && !out.single {
			part.Name, err = s.checkOutputName(part.Name, names)
		}
		if err != nil {
			return err
		}
		how.noInline = inMemory > MaxInlineOutputs
		file, err := s.stage(ctx, how, part.Content)
		if err != nil {
			return err
		}
		inMemory += file.InMemory()
		out.files = append(out.files, Upload{part.Name, file})
	}
	if storedBy(out.files).Total() <= MaxInline && out.resultBytes <= MaxInline {
		return nil
	}
	free, err := s.Disks.Free(ctx, capacity.Output)
	out.free = &free
	return err
}

// checkOutputName returns the name of one more output, and adds it to those so far.
func (s *Service) checkOutputName(given string, names map[string]bool) (string, error) {
	name, err := cleanName("name", given)
	if err := cmp.Or(err, s.checkFileLimit("output", len(names)+1)); err != nil {
		return "", err
	}
	if names[name] {
		return "", problem.Invalid("name", "two outputs are called %.140q", name)
	}
	names[name] = true
	return name, nil
}

func (s *Service) setOutputs(tx *store.Tx, j *store.Job, out *output) (err error) {
	if out.free != nil {
		a, _ := tx.Account(j.Account)
		more := storedBy(out.files).Plus(store.Stored{Rows: out.resultBytes})
		if err := capacity.Check(&a, more, *out.free, capacity.Output); err != nil {
			return err
		}
	}
	if len(out.files) == 0 {
		return nil
	}
	files := out.files
	if out.single {
		input := cmp.Or(firstName(j.StepFiles.List()), j.FileName)
		name, err := outputName(input, files[0].Name)
		if err != nil {
			return err
		}
		files = []Upload{{name, files[0].Staged}}
	}
	s.dropFiles(tx, j, &j.Outputs)
	j.Outputs, err = attach(tx, j.Account, files)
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
