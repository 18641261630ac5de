package job

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/job/options"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

func ensureQueue(tx *store.Tx, name string) store.Queue {
	q, ok := tx.Queue(name)
	if !ok {
		q.Name = name
		tx.PutQueue(q)
	}
	return q
}

// firstStep returns the queue in which a new job of the named one waits.
func (s *Service) firstStep(name string) string {
	if steps := s.Config.Queue(name).Steps; len(steps) > 0 {
		return steps[0]
	}
	return name
}

// maxFiles returns the most that a job of a queue may have. first is the row of its first step.
func (s *Service) maxFiles(queue *config.Queue, first *store.Queue) int {
	switch {
	case queue.MaxFiles != nil:
		return *queue.MaxFiles
	case first.SeveralFiles || queue.MinFiles > 1:
		return s.Config.Limits.MaxFiles
	}
	return 1
}

// queueRows are all queues, by name.
type queueRows []*store.Queue

func (rows queueRows) named(name string) *store.Queue {
	i := slices.IndexFunc(rows, func(q *store.Queue) bool { return q.Name == name })
	if i < 0 {
		return &store.Queue{Name: name}
	}
	return rows[i]
}

// isServed reports whether a queue has a worker in the settings, or has ever had a claim.
func (s *Service) isServed(q *store.Queue) bool {
	queue := s.Config.Queue(q.Name)
	return q.Worked != 0 || queue.HasWorker() || len(queue.Steps) > 0
}

// lacksDefault reports whether only named queues have workers, so that a job in the default one would wait for ever.
func (s *Service) lacksDefault(rows queueRows) bool {
	_, configured := s.Config.Queues[config.DefaultQueue]
	return !configured && !s.isServed(rows.named(config.DefaultQueue)) && slices.ContainsFunc(rows, s.isServed)
}

// offered returns the queues that an account should submit to.
func (s *Service) offered(rows queueRows, a *store.Account) queueRows {
	hidesDefault := s.lacksDefault(rows)
	return slices.DeleteFunc(slices.Clone(rows), func(q *store.Queue) bool {
		return !a.MayUse(q.Name) || hidesDefault && q.Name == config.DefaultQueue
	})
}

// queueOf returns the queue that a request for an account names, or else the default one.
func (s *Service) queueOf(ctx context.Context, who account.Caller, id, named string) (string, error) {
	named = strings.TrimSpace(named)
	if named != "" {
		return named, nil
	}
	return config.DefaultQueue, s.checkUnnamed(ctx, who, id)
}

// checkUnnamed refuses a submit that names no queue, where only named ones have workers.
func (s *Service) checkUnnamed(ctx context.Context, who account.Caller, id string) error {
	if s.defaultServed.Load() {
		return nil
	}
	rows, err := s.Store.Queues(ctx)
	if err != nil {
		return err
	}
	if !s.lacksDefault(rows) {
		s.defaultServed.Store(s.isServed(queueRows(rows).named(config.DefaultQueue)))
		return nil
	}
	a, err := s.Accounts.Find(ctx, who, id)
	if err != nil {
		return err
	}
	var names []string
	for _, q := range s.offered(rows, a) {
		names = append(names, q.Name)
	}
	return problem.Invalid("queue", "required, since the queue %q has no worker; name one of: %s", config.DefaultQueue, cmp.Or(strings.Join(names, ", "), "none"))
}

// checkQueue refuses a queue that is not there, or is not for the account.
func checkQueue(tx *store.Tx, a *store.Account, name string) error {
	if !a.MayUse(name) {
		allowed := strings.Join(strings.Fields(string(a.Queues)), ", ")
		return problem.New(http.StatusForbidden, "queue", "the account may not use %.70q; its queues are: %s", name, cmp.Or(allowed, "none"))
	}
	if _, ok := tx.Queue(name); !ok {
		return problem.Invalid("queue", "no queue %.70q; a queue exists once it is configured or a worker has claimed from it", name)
	}
	return nil
}

// Queues lists the queues: all for the operator and its workers, and for a customer or a job token those that it may use.
func (s *Service) Queues(ctx context.Context, who account.Caller) (list wire.List[wire.Queue], err error) {
	rows, err := s.Store.Queues(ctx)
	if err != nil {
		return list, err
	}
	shown := rows
	if who.Role == wire.RoleAccount {
		a, err := s.Accounts.Find(ctx, who, "")
		if err != nil {
			return list, err
		}
		shown = s.offered(rows, a)
	}
	if who.Token != nil {
		shown = queueRows{queueRows(rows).named(who.Token.Queue)}
	}
	for _, q := range shown {
		list.Data = append(list.Data, s.viewQueue(rows, q.Name))
	}
	return list, nil
}

// Queue returns one of [Service.Queues].
func (s *Service) Queue(ctx context.Context, who account.Caller, name string) (wire.Queue, error) {
	list, err := s.Queues(ctx, who)
	i := slices.IndexFunc(list.Data, func(q wire.Queue) bool { return q.Name == name })
	if i < 0 {
		return wire.Queue{}, cmp.Or(err, problem.NotFound("queue", name))
	}
	return list.Data[i], nil
}

// shownSchemas returns each queue's own schema. A pipeline with none shows the members of all its steps, since a submit takes them.
func shownSchemas(cfg *config.Server) (map[string][]byte, error) {
	shown := map[string][]byte{}
	for name := range cfg.Queues {
		queue := cfg.Queue(name)
		if queue.Schema != nil {
			shown[name] = queue.Schema.Source()
			continue
		}
		var steps []options.Step
		for _, step := range queue.Steps {
			steps = append(steps, options.Step{Name: step, Schema: cfg.Queue(step).Schema})
		}
		joined, err := options.OfPipeline(steps)
		if err != nil {
			return nil, fmt.Errorf("the schema of the queue %q: %w", name, err)
		}
		shown[name] = joined
	}
	return shown, nil
}

// viewQueue gives a pipeline the sums of its steps, whose jobs may also be other queues'.
func (s *Service) viewQueue(rows queueRows, name string) wire.Queue {
	queue := s.Config.Queue(name)
	v := wire.Queue{
		Name: name, Description: queue.Description, Schema: s.schemas[name], Accepts: queue.Accepts, Steps: queue.Steps,
		MinFiles: queue.MinFiles, MaxFiles: s.maxFiles(&queue, rows.named(s.firstStep(name))),
	}
	for _, q := range rows {
		if q.Name == name || slices.Contains(queue.Steps, q.Name) {
			v.Queued += q.Waiting
			v.Running += q.Running
			v.AverageRunSeconds += q.AverageRun.Seconds()
		}
	}
	return v
}
