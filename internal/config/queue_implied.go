package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/worker/cmdline"
)

// maxSteps bounds a pipeline, with the steps of the pipelines within it.
const maxSteps = 32

// implied holds the settings of a queue that follow from its command or its steps.
type implied struct {
	steps    []string
	accepts  []string
	minFiles int
	maxFiles *int
	line     *cmdline.Line
}

// imply works out a queue's settings. within lists the pipelines that led to it.
func (s *Server) imply(name string, within []string) (implied, error) {
	path := append(slices.Clip(within), name)
	if slices.Contains(within, name) {
		return implied{}, fmt.Errorf("steps: they form a cycle: %s", strings.Join(path, " → "))
	}
	q := s.Queues[name]
	im := implied{accepts: q.Accepts, minFiles: q.MinFiles, maxFiles: q.MaxFiles}
	for i, step := range q.Steps {
		_, configured := s.Queues[step]
		if !configured && step != DefaultQueue {
			return implied{}, fmt.Errorf("steps: there is no queue %q; give it a table, which may be empty", step)
		}
		inner, err := s.imply(step, path)
		if err != nil {
			return implied{}, err
		}
		if i == 0 {
			im.takeFilesAs(inner)
		}
		if len(inner.steps) == 0 {
			im.steps = append(im.steps, step)
		}
		im.steps = append(im.steps, inner.steps...)
		if len(im.steps) > maxSteps {
			return implied{}, fmt.Errorf("steps: there are more than %d, counting those of the pipelines among them", maxSteps)
		}
	}

	line, err := cmdline.Parse(q.Command)
	if err != nil {
		return implied{}, fmt.Errorf("command: %w", err)
	}
	im.line = line
	takesSeveral := line.Uses(cmdline.Inputs) || q.URL != "" || im.minFiles > 1
	if im.maxFiles == nil && takesSeveral {
		im.maxFiles = new(s.Limits.MaxFiles)
	}
	return im, nil
}

// takeFilesAs gives a pipeline those of its first step's limits that it does not set itself.
func (im *implied) takeFilesAs(first implied) {
	if len(im.accepts) == 0 {
		im.accepts = first.accepts
	}
	im.minFiles = cmp.Or(im.minFiles, first.minFiles)
	im.maxFiles = cmp.Or(im.maxFiles, first.maxFiles)
}
