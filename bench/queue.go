package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/wire"
)

// longQueue measures a million waiting jobs of 10,000 accounts, of which half run all that they may, against an empty queue.
func (b *bench) longQueue() {
	accounts := 2 * scaled(5000)
	const jobsEach = 100
	patient := []string{"--lease", "2h", "--job-timeout", "3h"}
	empty := b.start(patient...)
	defer empty.close()
	empty.addAccounts("a", accounts)
	long := b.start(patient...)
	defer long.close()
	long.addAccounts("a", accounts)
	capSecondHalf(long, accounts)
	submitToEach(long, 0, accounts, accounts*jobsEach)
	defer long.profile("queue", profileSeconds)()

	var inEmpty, inLong queueTimes
	emptyConn := must(dial(empty.addr))
	defer emptyConn.Close()
	longConn := must(dial(long.addr))
	defer longConn.Close()
	startable := accounts / 2 * jobsEach
	for i := range scaled(2000) {
		// The accounts are far apart, so that no cache has the next one.
		account := i * 2477 % (accounts / 2)
		if position := inEmpty.passOneJob(emptyConn, account); position != 1 {
			failf("the job of an empty queue has the position %d", position)
		}
		// Its account's last job is among the last of those that may start.
		if position := inLong.passOneJob(longConn, account); position <= startable-accounts || position > startable+1 {
			failf("a job behind %d that may start has the position %d", startable, position)
		}
	}
	compareTimes := func(work string, long, empty []time.Duration) {
		median := quantile(long, 0.5)
		yardstick := quantile(empty, 0.5)
		row(work, ratio(median, yardstick), atMost(2, times), millis(median)+" against "+millis(yardstick))
	}
	compareTimes("Submit with 1,000,000 waiting, of none", inLong.submits, inEmpty.submits)
	compareTimes("  position", inLong.positions, inEmpty.positions)
	compareTimes("  claim", inLong.claims, inEmpty.claims)
	note("  memory", mib(long.memory("VmHWM")), "")
}

// capSecondHalf has those accounts run one job each, which is all that they may.
func capSecondHalf(s *server, accounts int) {
	half := accounts / 2
	parallel(s, 64, half, func() func(*conn, int) error {
		return func(c *conn, i int) error {
			_, err := c.do(jsonRequest(fmt.Sprint("PUT /v1/accounts/a", half+i)), []byte(`{"max_running":1}`))
			return err
		}
	})
	submitToEach(s, half, half, half)
	for left := half; left > 0; {
		left -= len(must(s.api.Claim(ctx, "default", 1000, 0)))
	}
}

// submitToEach shares n jobs among some accounts, from a first one on.
func submitToEach(s *server, first, accounts, n int) {
	parallel(s, 128, n, func() func(*conn, int) error {
		return func(c *conn, i int) error {
			_, err := c.do(jsonRequest("POST /v1/jobs"), fmt.Appendf(nil, `{"account":"a%d"}`, first+i%accounts))
			return err
		}
	})
}

type queueTimes struct{ submits, positions, claims []time.Duration }

// passOneJob adds a job and finishes one, so that the queue stays as long as it was. It returns the new job's position.
func (t *queueTimes) passOneJob(c *conn, account int) (position int) {
	var answer []byte
	do := func(route, body string) time.Duration {
		return timed(func() { answer = must(c.do(jsonRequest(route), []byte(body))) })
	}
	t.submits = append(t.submits, do("POST /v1/jobs", fmt.Sprintf(`{"account":"a%d"}`, account)))
	t.positions = append(t.positions, do("GET /v1/jobs/"+string(between(answer, `"id":"`, '"')), ""))
	position = number(answer, `"queue_position":`)
	t.claims = append(t.claims, do("POST /v1/queues/default/claim", ""))
	must(c.do(request{route: "POST /v1/lease/succeed", key: string(between(answer, `"lease":"`, '"'))}, nil))
	return position
}

// zipOfOutputs downloads 1,000 outputs as one zip, at two sizes. Each has a server that has just started, so that its peak is the zip's.
func (b *bench) zipOfOutputs() {
	for _, kib := range []int{32, 512} {
		s := b.start()
		s.addAccounts("a", 1)
		job := must(s.api.Submit(ctx, wire.NewJob{Account: "a0"}))
		content := prose(kib << 10)
		outputs := make([]client.Output, scaled(1000))
		for i := range outputs {
			outputs[i] = client.Output{Name: fmt.Sprintf("page-%d.txt", i), Content: bytes.NewReader(content)}
		}
		lease := must(s.api.Claim(ctx, "default", 1, 0))[0].Lease
		stored := timed(func() { check(s.api.PutOutputs(ctx, lease, outputs)) })
		must(s.api.Succeed(ctx, lease, wire.Success{}))
		s.stop()
		s.resume()

		path := filepath.Join(b.dir, "outputs.zip")
		before := s.memory("VmHWM")
		took := timed(func() {
			download := must(s.api.Output(ctx, job.ID))
			defer download.Close()
			save(path, download)
		})
		added := s.memory("VmHWM") - before
		s.close()
		checkZip(path, len(outputs), content)
		speed := mib(float64(len(outputs)*len(content)>>20)/took.Seconds()) + "/s"
		row(fmt.Sprintf("A zip of 1,000 outputs of %d KiB adds", kib), added, atMost(20, mib), speed+"; stored in "+seconds(stored.Seconds()))
	}
}

func checkZip(path string, files int, content []byte) {
	defer os.Remove(path)
	archive := must(zip.OpenReader(path))
	defer archive.Close()
	if len(archive.File) != files {
		failf("the zip has %d files of %d", len(archive.File), files)
	}
	for _, entry := range archive.File {
		if !bytes.Equal(must(io.ReadAll(must(entry.Open()))), content) {
			failf("%s differs in the zip", entry.Name)
		}
	}
}
