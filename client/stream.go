package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/wire"
)

// Stream yields a job as it is now and at each change, and ends after a final
// status or an error. A stream that breaks is opened again, which repeats the job.
func (c *Client) Stream(ctx context.Context, id string) iter.Seq2[wire.Job, error] {
	return func(yield func(wire.Job, error) bool) {
		for {
			more, err := c.streamOnce(ctx, id, yield)
			if more {
				sleep(ctx, retryPause)
				err = cmp.Or(ctx.Err(), err)
			}
			if err != nil {
				yield(wire.Job{}, err)
			}
			if err != nil || !more {
				return
			}
		}
	}
}

func (c *Client) streamOnce(ctx context.Context, id string, yield func(wire.Job, error) bool) (more bool, err error) {
	stream, err := c.download(ctx, get("/v1/jobs/{}/stream", id))
	if err != nil {
		return false, err
	}
	defer stream.Close()
	for event, data := range serverSentEvents(stream) {
		if event != "job" {
			continue
		}
		var job wire.Job
		err := json.Unmarshal(data, &job, wire.Options)
		if err != nil {
			return false, fmt.Errorf("stream of job %s: %w", id, err)
		}
		if !yield(job, nil) || job.Status.Final() {
			return false, nil
		}
	}
	return true, nil
}

// serverSentEvents yields the name and data of each complete event in r.
func serverSentEvents(r io.Reader) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		lines := bufio.NewReader(r)
		var event string
		var data [][]byte
		for {
			line, err := lines.ReadBytes('\n')
			if err != nil {
				return
			}
			line = bytes.TrimRight(line, "\r\n")
			field, value, _ := bytes.Cut(line, []byte(":"))
			value = bytes.TrimPrefix(value, []byte(" "))
			switch {
			case string(field) == "event":
				event = string(value)
			case string(field) == "data":
				data = append(data, value)
			case len(line) == 0:
				if data != nil && !yield(event, bytes.Join(data, []byte("\n"))) {
					return
				}
				event, data = "", nil
			}
		}
	}
}
