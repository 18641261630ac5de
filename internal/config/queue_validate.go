package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"github.com/ringback-dev/ringback/internal/support/mediatype"
	"github.com/ringback-dev/ringback/internal/worker/cmdline"
)

// queueName fits in a URL's path as it is.
var queueName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// CheckQueueName says why a queue cannot have this name, if it cannot.
func CheckQueueName(name string) error {
	if !queueName.MatchString(name) {
		return fmt.Errorf("%q is not a queue's name; use up to 64 letters, digits, dots, - and _", name)
	}
	return nil
}

// validateQueues also keeps what it works out for [Server.Queue].
func (s *Server) validateQueues() error {
	err := CheckQueueName(s.AccessfulQueue)
	if err != nil {
		return fmt.Errorf("--accessful-queue: %w", err)
	}
	err = CheckQueueName(s.ExtractQueue)
	if err != nil {
		return fmt.Errorf("--extract-queue: %w", err)
	}
	names := slices.Sorted(maps.Keys(s.Queues))
	// Each queue comes alone first, so that a step's mistake is not blamed on its pipeline.
	for _, name := range names {
		err := cmp.Or(CheckQueueName(name), s.Queues[name].Validate())
		if err != nil {
			return fmt.Errorf("queue %s: %w", name, err)
		}
	}
	s.implied = map[string]implied{}
	for _, name := range names {
		im, err := s.imply(name, nil)
		if err == nil {
			err = s.validateImplied(s.Queues[name], im)
		}
		if err != nil {
			return fmt.Errorf("queue %s: %w", name, err)
		}
		s.implied[name] = im
	}
	return nil
}

func (s *Server) validateImplied(q Queue, im implied) error {
	switch {
	case im.maxFiles == nil:
	case *im.maxFiles > s.Limits.MaxFiles:
		return fmt.Errorf("max_files: %d is more than --max-files, which is %d", *im.maxFiles, s.Limits.MaxFiles)
	case im.minFiles > *im.maxFiles:
		return fmt.Errorf("min_files: %d is more than max_files, which is %d", im.minFiles, *im.maxFiles)
	}
	return q.CheckOptions()
}

// CheckOptions refuses a command whose {input.NAME} the queue's schema does not allow.
func (q Queue) CheckOptions() error {
	line, err := cmdline.Parse(q.Command)
	if err == nil {
		err = line.CheckSchema(q.Schema)
	}
	if err != nil {
		return fmt.Errorf("command: %w", err)
	}
	return nil
}

// Validate returns the first mistake in a queue's settings that shows without the server's.
func (q Queue) Validate() error {
	switch {
	case q.Workers < 0 || q.Timeout < 0 || q.Runs < 0 || q.Backoff < 0:
		return errors.New("workers, timeout, runs and backoff cannot be negative")
	case len(q.Steps) > 0 && q.HasWorker():
		return errors.New("steps: a pipeline has no command or url, since each step has its own workers")
	case len(q.Command) > 0 && q.URL != "":
		return errors.New("command and url: a queue has one kind of worker; keep one")
	}
	return cmp.Or(q.validateFiles(), q.validateCommand(), q.validateService())
}

func (q Queue) validateFiles() error {
	if q.MinFiles < 0 || (q.MaxFiles != nil && *q.MaxFiles < 0) {
		return errors.New("min_files and max_files cannot be negative")
	}
	for _, pattern := range q.Accepts {
		err := mediatype.CheckPattern(pattern)
		if err != nil {
			return fmt.Errorf("accepts: %w", err)
		}
	}
	return nil
}

func (q Queue) validateCommand() error {
	_, err := cmdline.Parse(q.Command)
	if err != nil {
		return err
	}
	for _, entry := range q.Env {
		name, _, _ := strings.Cut(entry, "=")
		if name == "" || strings.ContainsAny(name, " ,") {
			return fmt.Errorf("env: %q is not a variable's name; write NAME or NAME=VALUE, one to an entry", name)
		}
	}
	if slices.Contains(q.Read, "") || slices.Contains(q.Write, "") {
		return errors.New("read and write: a path is empty")
	}
	for code := range q.Errors {
		if code < 1 {
			return fmt.Errorf("errors: %d is not the exit code of a failure", code)
		}
	}
	return nil
}

// validateService repeats neither the URL nor a header's value, which may hold a password.
func (q Queue) validateService() error {
	if q.URL == "" {
		if q.FileField != "" || len(q.Headers) > 0 {
			return errors.New("file_field and headers need a url")
		}
		return nil
	}
	u, err := url.Parse(q.URL)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		return errors.New("url: give an http:// or https:// URL, such as http://127.0.0.1:3000/convert")
	}
	if strings.ContainsFunc(q.FileField, unicode.IsControl) {
		return errors.New("file_field: it holds a line break or another control character")
	}
	for name, value := range q.Headers {
		if !httpguts.ValidHeaderFieldName(name) {
			return errors.New("headers: a name holds a space, a colon or another character that a header's cannot")
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("headers: the value of %s holds a line break or another control character", name)
		}
	}
	return nil
}
