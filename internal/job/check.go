package job

import (
	"bytes"
	"net/http"
	"strconv"
	"strings"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/mediatype"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

const maxMetadataBytes = 4 << 10

// checkFields refuses what is wrong with a submission whatever its queue is.
func (s *Service) checkFields(sub *wire.NewJob) error {
	metadata := bytes.TrimSpace(wire.NotNull(sub.Metadata))
	switch {
	case sub.Priority < -store.MaxPriority || sub.Priority > store.MaxPriority:
		return problem.Invalid("priority", "must be from %d to %d", -store.MaxPriority, store.MaxPriority)
	case store.At(sub.RunAt.Time).Sub(s.Store.Now()) > maxDelay:
		return problem.Invalid("run_at", "must be within a year from now")
	case len(metadata) > maxMetadataBytes:
		return problem.Invalid("metadata", "larger than %d KiB", maxMetadataBytes>>10)
	case len(metadata) > 0 && metadata[0] != '{':
		return problem.Invalid("metadata", `must be a JSON object, such as {"order":"A-17"}`)
	}
	if err := problem.CheckData("metadata", metadata, s.Config.Limits.MaxDataSize); err != nil {
		return err
	}
	return problem.CheckData("input", wire.NotNull(sub.Input), s.Config.Limits.MaxDataSize)
}

// checkInput returns a job's input with the defaults of its queue's schema.
func checkInput(queue *config.Queue, input []byte) (filled []byte, err error) {
	if queue.Schema != nil {
		input, err = queue.Schema.Check(input)
		if err != nil {
			return nil, err
		}
	}
	return input, queue.CheckArguments(input)
}

func (s *Service) checkFileLimit(field string, files int) error {
	if limit := s.Config.Limits.MaxFiles; files > limit {
		return problem.New(http.StatusRequestEntityTooLarge, field, "more than the limit of %d files (--max-files)", limit)
	}
	return nil
}

// checkCount refuses a number of files that the named queue does not take. field is where they came from.
func (s *Service) checkCount(tx *store.Tx, name, field string, files int) error {
	queue := s.Config.Queue(name)
	first, _ := tx.Queue(s.firstStep(name))
	most := s.maxFiles(&queue, &first)
	switch {
	case files < queue.MinFiles:
		return problem.Invalid(field, "the queue %q needs at least %s (min_files), and got %d", name, countOfFiles(queue.MinFiles), files)
	case files > most:
		return problem.Invalid(field, "the queue %q takes at most %s (max_files), and got %d", name, countOfFiles(most), files)
	}
	return nil
}

func countOfFiles(n int) string {
	if n == 1 {
		return "one file"
	}
	return strconv.Itoa(n) + " files"
}

// checkTypes refuses a file whose content is of a type that the named queue does not accept.
func (s *Service) checkTypes(name, field string, files []store.JobFile) error {
	accepts := s.Config.Queue(name).Accepts
	for _, f := range files {
		if !mediatype.Accepts(accepts, f.Type) {
			return problem.Invalid(field, "the content of %.140q is %s, and the queue %q accepts %s", f.Name, f.Type, name, strings.Join(accepts, ", "))
		}
	}
	return nil
}

// checkSizes refuses a file past its account's own limit.
func checkSizes(a *store.Account, field string, files []store.JobFile) error {
	for _, f := range files {
		if a.MaxFileSize != store.Unlimited && f.Size > a.MaxFileSize {
			return tooLargeFor(a, field)
		}
	}
	return nil
}

func tooLargeFor(a *store.Account, field string) error {
	return problem.New(http.StatusRequestEntityTooLarge, field, "larger than the account's limit of %s (max_file_size)", config.Size(a.MaxFileSize))
}
