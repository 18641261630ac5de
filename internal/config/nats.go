package config

import "errors"

// NATS names a JetStream stream of events to publish.
type NATS struct {
	URL         string `name:"url" placeholder:"URL" help:"A NATS server to take events from, such as nats://127.0.0.1:4222."`
	Stream      string `placeholder:"NAME" help:"Its JetStream stream."`
	Consumer    string `default:"ringback" help:"The stream's durable consumer, which is made if it is missing."`
	Subject     string `placeholder:"FILTER" help:"The subjects that a new consumer takes; all by default."`
	Credentials string `placeholder:"FILE" help:"A .creds file for the NATS server."`
}

func (n NATS) validate() error {
	if (n.URL == "") != (n.Stream == "") {
		return errors.New("--nats-url and --nats-stream go together; give both or neither")
	}
	return nil
}
