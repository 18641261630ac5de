package job

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// lease is a job's UUID followed by 20 random bytes. Only its hash is stored.
type lease [36]byte

const leasePrefix = "rb_lease_"

func newLease(job store.ID) (l lease) {
	id := job.UUID()
	_, _ = rand.Read(l[copy(l[:], id[:]):]) // documented never to fail
	return l
}

func parseLease(token string) (lease, error) {
	text, ok := strings.CutPrefix(token, leasePrefix)
	b, err := base64.RawURLEncoding.DecodeString(text)
	if !ok || err != nil || len(b) != len(lease{}) {
		return lease{}, problem.New(http.StatusUnauthorized, "", "this route takes the lease of a claim, as Authorization: Bearer LEASE")
	}
	return lease(b), nil
}

func (l lease) String() string { return leasePrefix + base64.RawURLEncoding.EncodeToString(l[:]) }

func (l lease) job() store.ID { return store.FromUUID(uuid.UUID(l[:16])) }

func (l lease) hash() []byte {
	sum := sha256.Sum256(l[:])
	return sum[:]
}

var errLeaseLost = problem.Conflict("the lease is lost: its job has ended, was canceled or has gone to another worker; stop working on it")

// check fences a job: it refuses any lease but its present one. j may be nil.
// A lease past its time is good until the job is taken back, which is one write like any other.
func (l lease) check(j *store.Job) error {
	if j == nil || j.Status != wire.JobRunning || !bytes.Equal(j.LeaseHash, l.hash()) {
		return errLeaseLost
	}
	return nil
}
