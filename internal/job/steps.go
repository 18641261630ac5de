package job

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/job/options"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// planSteps checks a new job's input against the steps of its pipeline, and sends the job to the first.
func (s *Service) planSteps(j *store.Job, pipeline *config.Queue) (err error) {
	first := s.Config.Queue(pipeline.Steps[0])
	var later []*options.Schema
	for _, name := range pipeline.Steps[1:] {
		step := s.Config.Queue(name)
		if step.Schema != nil {
			later = append(later, step.Schema)
			err = cmp.Or(err, step.Schema.CheckMembers(j.Input))
		}
		err = cmp.Or(err, step.CheckArguments(j.Input))
	}
	if err == nil && pipeline.Schema == nil && first.Schema != nil {
		// The first step's schema stands for the pipeline's, and so is the one to refuse a member that no step knows.
		onlyLater := func(member string) bool {
			return !first.Schema.Declares(member) && slices.ContainsFunc(later, func(s *options.Schema) bool { return s.Declares(member) })
		}
		_, err = first.Schema.Check(options.Without(j.Input, onlyLater))
	}
	if err != nil {
		return err
	}
	j.StepQueue = pipeline.Steps[0]
	j.NextSteps = strings.Join(pipeline.Steps[1:], " ")
	j.Stage = stageOf(j, "")
	input, err := inputOfStep(&first, j.Input)
	if !bytes.Equal(input, j.Input) {
		j.StepInput = input
	}
	return err
}

// inputOfStep is checkInput for a step. If its schema refuses what is meant for other steps, it gets only the members that it declares.
func inputOfStep(step *config.Queue, input []byte) ([]byte, error) {
	filled, err := checkInput(step, input)
	if err == nil || step.Schema == nil {
		return filled, err
	}
	return checkInput(step, options.Without(input, func(member string) bool { return !step.Schema.Declares(member) }))
}

// stageOf returns a job's stage, given the one that its worker reports. In a pipeline it starts with the step.
func stageOf(j *store.Job, reported string) string {
	switch {
	case !j.InPipeline():
		return reported
	case reported == "":
		return j.StepQueue
	}
	return j.StepQueue + "/" + reported
}

// workerView turns the customer's view of a job into that of its present step's worker, which need know nothing of steps.
func (s *Service) workerView(j *store.Job, v wire.Job) wire.Job {
	v.Queue = j.StepQueue
	if j.StepInput != nil {
		v.Input = j.StepInput
	}
	if j.InPipeline() {
		files := s.filesOfStep(j, j.StepQueue)
		v.Files = viewFiles(files)
		v.FileName = firstName(files)
	}
	return v
}

// filesOfStep returns those that the worker of a job's step reads. A step that takes none is passed by.
func (s *Service) filesOfStep(j *store.Job, step string) []store.JobFile {
	most := s.Config.Queue(step).MaxFiles
	if j.InPipeline() && most != nil && *most == 0 {
		return nil
	}
	return cmp.Or(j.StepFiles, j.Inputs).List()
}

func firstName(files []store.JobFile) string {
	if len(files) == 0 {
		return ""
	}
	return files[0].Name
}

// handOver is what a step passes to the next, besides its outputs. It is made before the write, since a schema may take long.
type handOver struct {
	input []byte
	// refusal is why the next step cannot take that input, or nil.
	refusal error
}

// errNeedsHandOver refuses the success of a step that has come without one.
var errNeedsHandOver = errors.New("the job has a next step")

func (s *Service) prepareHandOver(j *store.Job, result []byte) *handOver {
	name, _, _ := strings.Cut(j.NextSteps, " ")
	step := s.Config.Queue(name)
	input, refusal := inputOfStep(&step, options.Overlay(j.Input, result))
	return &handOver{input, refusal}
}

// nextStep sends a job whose step has succeeded to the next, with that step's outputs. If there are none, its files go on.
func (s *Service) nextStep(tx *store.Tx, j *store.Job, h *handOver) (wire.Job, error) {
	name, rest, _ := strings.Cut(j.NextSteps, " ")
	if j.Outputs != "" {
		s.dropFiles(tx, j, &j.StepFiles)
		j.StepFiles = j.Outputs
		j.Outputs = ""
	}
	files := s.filesOfStep(j, name)
	refusal := cmp.Or(h.refusal, s.checkCount(tx, name, "", len(files)), s.checkTypes(name, "", files))
	if refusal != nil {
		return s.finish(tx, j, wire.JobFailed, wire.CodeWorkerFailed, fmt.Sprintf("the step %q cannot take what %q gave: %v", name, j.StepQueue, refusal))
	}
	j.StepQueue = name
	j.NextSteps = rest
	j.StepInput = h.input
	j.Ticket = 0
	j.Runs = 0
	s.requeue(tx, j)
	return s.view(j), nil
}
