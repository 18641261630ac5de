package client_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/wire"
)

func ExampleClient_SubmitFile() {
	ctx := context.Background()
	c, err := client.New("http://127.0.0.1:8470", os.Getenv("RINGBACK_KEY"))
	if err != nil {
		log.Fatal(err)
	}
	file, err := os.Open("report.pdf")
	if err != nil {
		log.Fatal(err)
	}
	job, err := c.SubmitFile(ctx, wire.NewJob{FileName: "report.pdf"}, file)
	_ = file.Close()
	if err != nil {
		log.Fatal(err)
	}
	for job, err := range c.Stream(ctx, job.ID) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(job.Status, job.Stage)
	}
}

func ExampleWorker() {
	c, err := client.New("http://127.0.0.1:8470", os.Getenv("RINGBACK_KEY"))
	if err != nil {
		log.Fatal(err)
	}
	size := func(ctx context.Context, t *client.Task) (wire.Success, error) {
		var n int64
		err := t.ReadInput(ctx, func(file io.Reader) (err error) {
			n, err = io.Copy(io.Discard, file)
			return err
		})
		return wire.Success{Result: fmt.Appendf(nil, `{"bytes":%d}`, n)}, err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := (client.Worker{Queue: c, Slots: 4, Handler: size}).Run(ctx); err != nil {
		log.Print(err)
	}
}
