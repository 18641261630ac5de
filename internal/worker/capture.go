package worker

import (
	"bytes"
	"io"
	"os"
	"unicode/utf8"

	"github.com/ringback-dev/ringback/internal/support/textfile"
)

const (
	// logsKept matches what the server keeps.
	logsKept = 16 << 10
	// spoolInMemory is how much standard output needs no file.
	spoolInMemory = 256 << 10
)

// tail keeps the end of what is written to it.
type tail struct{ data []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	if len(t.data) > 2*logsKept {
		t.data = append(t.data[:0], t.data[len(t.data)-logsKept-utf8.UTFMax:]...) // the spare bytes show where a character begins
	}
	return len(p), nil
}

func (t *tail) String() string { return textfile.Tail(string(t.data), logsKept) }

// spool holds standard output until the exit code says whether it is wanted.
type spool struct {
	// path lies outside the run's folder, where the command could put a link in its place.
	path   string
	memory []byte
	file   *os.File
}

func (s *spool) Write(p []byte) (n int, err error) {
	if s.file == nil {
		if len(s.memory)+len(p) <= spoolInMemory {
			s.memory = append(s.memory, p...)
			return len(p), nil
		}
		s.file, err = os.OpenFile(s.path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return 0, err
		}
		_, err := s.file.Write(s.memory)
		if err != nil {
			return 0, err
		}
	}
	return s.file.Write(p)
}

// content returns nil if nothing was written.
func (s *spool) content() io.ReadSeeker {
	switch {
	case s.file != nil:
		return s.file
	case len(s.memory) > 0:
		return bytes.NewReader(s.memory)
	}
	return nil
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.path)
	}
}
