package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/ringback-dev/ringback/internal/cli/terminal"
	"github.com/ringback-dev/ringback/wire"
)

type queuesCmd struct {
	remoteFlags
	List   queuesList   `cmd:"" default:"1" example:"ringback queues list" help:"List the queues that the key may use, with what they take."`
	Show   queuesShow   `cmd:"" example:"ringback queues show pages" help:"Show a queue."`
	Schema queuesSchema `cmd:"" example:"ringback queues schema pages" help:"Print the JSON Schema of a queue's --input."`
}

type queueArg struct {
	Name string `arg:"" help:"The queue's name."`
}

type (
	queuesList   struct{}
	queuesShow   struct{ queueArg }
	queuesSchema struct{ queueArg }
)

func (queuesList) Run(ctx context.Context, r *remote) error {
	return list(r, listFlags{All: true}, r.Queues(ctx), terminal.Table[wire.Queue]{
		Headings: "NAME FILES ACCEPTS STEPS SCHEMA DESCRIPTION",
		Cells: func(q wire.Queue) []string {
			var schema string
			if len(q.Schema) > 0 {
				schema = "yes"
			}
			return []string{q.Name, fileRange(q), strings.Join(q.Accepts, ","), strings.Join(q.Steps, ","), schema, q.Description}
		},
	})
}

func fileRange(q wire.Queue) string {
	if q.MinFiles == q.MaxFiles {
		return fmt.Sprint(q.MaxFiles)
	}
	return fmt.Sprintf("%d-%d", q.MinFiles, q.MaxFiles)
}

func (c *queuesShow) Run(ctx context.Context, r *remote) error { return r.show(r.Queue(ctx, c.Name)) }

func (c *queuesSchema) Run(ctx context.Context, r *remote) error {
	q, err := r.Queue(ctx, c.Name)
	if err != nil {
		return err
	}
	if len(q.Schema) == 0 {
		return fmt.Errorf("the queue %s has no schema", q.Name)
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, q.Schema, "", "  "); err != nil {
		return err
	}
	for line := range strings.SplitSeq(indented.String(), "\n") {
		if err := r.showAlone(line); err != nil {
			return err
		}
	}
	return nil
}
