package data_test

import (
	"testing"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func listJobs(s *servertest.Server, query string) []wire.Job {
	return servertest.Decode[wire.List[wire.Job]](s.Do("GET /v1/jobs?"+query, "")).Data
}

func TestTheQueuedJobsOfFormat1TakeTurnsWithNewOnes(t *testing.T) {
	eachFormat1(t, func(t *testing.T, places config.Places) {
		s, _ := serveReleased(t, places)
		old := listJobs(s, "status=queued&account=acme")
		if len(old) == 0 {
			t.Fatal("the data has no queued job")
		}
		later := s.Submit(`{"account":"acme","queue":"` + old[0].Queue + `"}`)
		first := s.Submit(`{"account":"acme","priority":1,"queue":"` + old[0].Queue + `"}`)
		place := func(j wire.Job) int64 { return *s.Job(j.ID).QueuePosition }
		if place(first) >= place(old[0]) || place(old[0]) >= place(later) {
			t.Errorf("the urgent, the old and the new job are at %d, %d and %d", place(first), place(old[0]), place(later))
		}
	})
}

func TestTheUnitsOfFormat1CountInANewQuota(t *testing.T) {
	eachFormat1(t, func(t *testing.T, places config.Places) {
		s, _ := serveReleased(t, places)
		var want int64
		for _, u := range servertest.Decode[wire.List[wire.Usage]](s.Do("GET /v1/usage?account=spent", "")).Data {
			want += u.Units
		}
		a := servertest.Decode[wire.Account](s.Do("PUT /v1/accounts/spent", `{"quota":{"units":1000,"period":"total"}}`))
		if got := *a.Quota.UsedUnits; got != want || want == 0 {
			t.Errorf("the quota has %d units used, and the ledger %d", got, want)
		}
	})
}

func TestTheFilesOfFormat1AreSharedAndThenAllGivenBack(t *testing.T) {
	eachFormat1(t, func(t *testing.T, places config.Places) {
		s, _ := serveReleased(t, places)
		s.Do("PUT /v1/accounts/spent", `{"quota":null}`).Want(200)
		source := listJobs(s, "status=succeeded&account=spent")[0]
		want := s.Do("GET "+source.OutputURL, "").Want(200).Body
		j := s.Submit(`{"account":"spent","queue":"` + source.Queue + `","from_job":"` + source.ID + `"}`)
		if len(j.Files) != 1 || j.Files[0].Size != int64(len(want)) {
			t.Errorf("the new job has %+v, want one file of %d bytes", j.Files, len(want))
		}
		for _, j := range listJobs(s, "account=spent") {
			s.Do("DELETE /v1/jobs/"+j.ID, "").Want(204)
		}
		if left := servertest.Decode[wire.Account](s.Do("GET /v1/accounts/spent", "")).StoredBytes; left != 0 {
			t.Errorf("the account still counts %d bytes", left)
		}
	})
}
