package dashboard

import "github.com/ringback-dev/ringback/wire"

// queueCard is a queue as one who submits to it needs to know it.
type queueCard struct {
	wire.Queue
	inputSchema
}

func cardOf(q wire.Queue) (queueCard, error) {
	schema, err := readSchema(q.Schema)
	return queueCard{q, schema}, err
}

func (d *dashboard) queues(r *request) error {
	list, err := d.Jobs.Queues(r.Context(), r.Who)
	if err != nil {
		return err
	}
	var cards []queueCard
	for _, q := range list.Data {
		card, err := cardOf(q)
		if err != nil {
			return err
		}
		cards = append(cards, card)
	}
	return show(r, "queues", cards)
}

// Files says how many a job may have.
func (q queueCard) Files() string {
	least := int64(q.MinFiles)
	most := int64(q.MaxFiles)
	switch {
	case most == 0:
		return "None"
	case least == most:
		return count(most)
	case least == 0:
		return "Up to " + count(most)
	}
	return count(least) + " to " + count(most)
}
