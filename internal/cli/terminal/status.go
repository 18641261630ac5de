package terminal

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Status shows how far some work is: on a terminal as a bar of the upload and
// then one of the progress, and elsewhere as a line for each change. It is
// safe for concurrent use.
type Status struct {
	w io.Writer
	// columns is 0 unless w is a terminal.
	columns int

	mu        sync.Mutex
	bar       *progressbar.ProgressBar
	uploading bool
	state     string
	percent   int
}

// NewStatus returns a status that writes to w. Close it.
func NewStatus(w io.Writer) *Status {
	s := &Status{w: w}
	if f, ok := w.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		s.columns, _, _ = term.GetSize(int(f.Fd())) // anything but a terminal has no size
	}
	return s
}

// StartUpload shows the bar for so many bytes, or for an unknown number if size is negative.
func (s *Status) StartUpload(what string, size int64) {
	if s.columns > 0 && size != 0 {
		s.uploading = true
		s.bar = s.newBar(size, progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionSetDescription(s.fit("uploading "+filepath.Base(what), 55)))
	}
}

// Uploaded moves the upload's bar.
func (s *Status) Uploaded(bytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.uploading {
		_ = s.bar.Add64(bytes) // a file that has grown only overshoots
	}
}

// EndUpload makes room for the progress.
func (s *Status) EndUpload() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.uploading {
		s.remove()
		s.draw()
	}
}

// Progress shows the state that the work on a file is in now.
func (s *Status) Progress(what, state string, percent float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.columns == 0 {
		fmt.Fprintln(s.w, Plain(what+": "+state))
		return
	}
	// The bar has the percentage, and once full would never be drawn again.
	s.state = Short(filepath.Base(what), 24) + ": " + strings.TrimSuffix(state, fmt.Sprintf(" %.0f%%", percent))
	s.percent = min(int(percent), 99)
	s.draw()
}

func (s *Status) draw() {
	if s.uploading || s.state == "" {
		return
	}
	if s.bar == nil {
		s.bar = s.newBar(100, progressbar.OptionSetPredictTime(false))
	}
	_ = s.bar.Set(s.percent)
	s.bar.Describe(s.fit(s.state, 25))
}

// Print runs a function that writes whole lines, with the bar out of their way.
func (s *Status) Print(write func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bar != nil {
		_ = s.bar.Clear()
		defer func() { _ = s.bar.RenderBlank() }()
	}
	return write()
}

// Close takes the bar off the screen.
func (s *Status) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remove()
}

func (s *Status) remove() {
	if s.bar != nil {
		_ = s.bar.Clear()
		_ = s.bar.Exit()
	}
	s.bar = nil
	s.uploading = false
}

func (s *Status) newBar(size int64, options ...progressbar.Option) *progressbar.ProgressBar {
	return progressbar.NewOptions64(size, append(options, progressbar.OptionSetWriter(s.w), progressbar.OptionSetWidth(15),
		progressbar.OptionSetRenderBlankState(true), progressbar.OptionSetSpinnerChangeInterval(0))...)
}

// fit leaves the bar its room, since a line that wraps cannot be drawn over.
func (s *Status) fit(text string, room int) string {
	return Short(Plain(text), max(s.columns-room, 10))
}
