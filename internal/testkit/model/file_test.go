package model

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// file is one that the server has stored once, however many jobs have it.
type file struct {
	name, content string
	// large ones are in the file store.
	large bool
}

func (w *world) drawFiles(n int) (files []*file, parts []servertest.Part) {
	for i := range n {
		f := &file{name: fmt.Sprint(w.step.Load(), "-", i, ".txt"), large: pick(w, true, false)}
		f.content = "the file " + f.name
		if f.large {
			f.content = servertest.Large(f.content)
		}
		files = append(files, f)
		parts = append(parts, servertest.File("file", f.name, f.content))
	}
	return files, parts
}

func namesOf(files []*file) (names []string) {
	for _, f := range files {
		names = append(names, fmt.Sprint(f.name, " ", len(f.content)))
	}
	return names
}

func namesShown(files []wire.File) (names []string) {
	for _, f := range files {
		names = append(names, fmt.Sprint(f.Name, " ", f.Size))
	}
	return names
}

// filesOfStep returns what a job's worker reads.
func (j *job) filesOfStep() []*file {
	if len(j.stepFiles) > 0 {
		return j.stepFiles
	}
	return j.inputs
}

func (w *world) compareClaim(j *job, c wire.Claim) {
	files := j.filesOfStep()
	w.equal("a claim's queue, files and input", []any{c.Job.Queue, namesShown(c.Job.Files), string(c.Job.Input)}, []any{j.queue().name, namesOf(files), j.stepInput})
	for i, f := range files {
		got := w.as(c.Lease).Do(fmt.Sprint("GET /v1/lease/inputs/", i), "").Want(http.StatusOK)
		w.equal("whether the input "+f.name+" is whole", string(got.Body) == f.content, true)
	}
}

func (w *world) putOutputs() {
	files, parts := w.drawFiles(pick(w, 1, 2, 3))
	body, contentType := servertest.Form(parts...)
	if j := w.underLease("PUT /v1/lease/outputs", body, "Content-Type", contentType); j != nil {
		j.outputs = files
	}
}

func (w *world) download() {
	j := pickRecent(w, where(w.jobs, func(j *job) bool { return j.in(wire.JobSucceeded) }))
	if j == nil {
		return
	}
	for i, f := range j.outputs {
		got := w.as(j.of.key).Do(fmt.Sprint("GET /v1/jobs/", j.id, "/outputs/", i), "").Want(http.StatusOK)
		w.equal("whether the output "+f.name+" is whole", string(got.Body) == f.content, true)
	}
}

// blobsDiffer finds a file that is lost or left over.
func (w *world) blobsDiffer() string {
	large := map[*file]bool{}
	for _, j := range w.jobs {
		for _, f := range slices.Concat(j.inputs, j.stepFiles, j.outputs) {
			if f.large {
				large[f] = true
			}
		}
	}
	return differs("files in the store", len(w.nodes[0].Blobs()), len(large))
}

// deleteAllJobs shows that the counts which jobs keep come back to nothing.
func (w *world) deleteAllJobs() {
	for _, j := range w.jobs {
		w.as(j.of.key).Do("DELETE /v1/jobs/"+j.id, "").Want(http.StatusNoContent)
	}
	w.equal("files in the store", len(w.nodes[0].Blobs()), 0)
	const leftOver = `SELECT (SELECT count(*) FROM ringback.files), (SELECT count(*) FROM ringback.shares), (SELECT count(*) FROM ringback.line_blocks),
		(SELECT count(*) FROM ringback.lines WHERE waiting <> 0 OR lowered <> 0),
		(SELECT count(*) FROM ringback.queues WHERE waiting <> 0 OR delayed <> 0 OR running <> 0),
		(SELECT count(*) FROM ringback.accounts WHERE file_bytes <> 0)`
	w.equal("files, shares, blocks, lines, queues and accounts with something left", w.nodes[0].Numbers(leftOver, 6), make([]int64, 6))
}
