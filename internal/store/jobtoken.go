package store

import "context"

// JobToken is a row of job_tokens. The token itself is never stored.
type JobToken struct {
	ID
	// KeyHash is that of the key which made it.
	Hash, KeyHash  []byte
	Account, Queue string
	// Used counts the jobs that it has submitted, of the Jobs that it may. Uploads counts its open ones.
	Jobs, Used, Uploads int64
	MaxFileSize         int64
	Expires             Instant
	JobTerms
}

// JobTerms are what a token fixes of its jobs.
type JobTerms struct {
	Callback        []byte // sealed
	Metadata, Input []byte
}

// Stored is what the token adds to its account's count.
func (t *JobToken) Stored() Stored {
	return Stored{Rows: int64(slotWeight + len(t.Callback) + len(t.Metadata) + len(t.Input))}
}

var jobTokens = define("job_tokens", 1, table[int64, JobToken]{
	keyOf:   func(t *JobToken) int64 { return t.Seq },
	scale:   scale[JobToken]{func(t *JobToken) int { return len(t.Input) }, "coalesce(octet_length(input), 0)"},
	lockRow: func(t *JobToken) Scope { return Of(t.Account) },
	columns: func(t *JobToken) []column {
		return []column{
			{"seq", &t.Seq}, {"salt", &t.Salt}, {"hash", &t.Hash}, {"key_hash", &t.KeyHash}, {"account", &t.Account}, {"queue", &t.Queue},
			{"jobs", &t.Jobs}, {"used", &t.Used}, {"uploads", &t.Uploads}, {"max_file_size", &t.MaxFileSize}, {"expires", &t.Expires},
			{"callback", &t.Callback}, {"metadata", &t.Metadata}, {"input", &t.Input},
		}
	},
})

// JobToken returns a token.
func (tx *Tx) JobToken(seq int64) (JobToken, bool) { return tx.jobTokens.get(seq) }

// AddJobToken adds a token with an ID from [Tx.NewID].
func (tx *Tx) AddJobToken(t JobToken) {
	tx.AddStored(t.Account, t.Stored())
	tx.jobTokens.insert(t)
}

// PutJobToken replaces a token's counts.
func (tx *Tx) PutJobToken(t JobToken) { tx.jobTokens.put(t) }

// DeleteExpiredJobTokens removes up to limit of them, and returns how many.
func (tx *Tx) DeleteExpiredJobTokens(ctx context.Context, limit int) (int, error) {
	return tx.deleteJobTokens(ctx, limit, tx.indexedBy("job_tokens_by_expiry")+"WHERE expires <= $1 ORDER BY expires", tx.now)
}

// DeleteJobTokensOf is [Tx.DeleteExpiredJobTokens] for an account's.
func (tx *Tx) DeleteJobTokensOf(ctx context.Context, account string, limit int) (int, error) {
	return tx.deleteJobTokens(ctx, limit, tx.indexedBy("job_tokens_by_account")+"WHERE account = $1", account)
}

func (tx *Tx) deleteJobTokens(ctx context.Context, limit int, clauses string, args ...any) (int, error) {
	p, err := jobTokens.page(ctx, tx.Read, limit, clauses, args...)
	found := tx.jobTokens.adopt(p.Rows)
	for _, t := range found {
		tx.AddStored(t.Account, Stored{}.Minus(t.Stored()))
		tx.jobTokens.set(t.Seq, nil)
	}
	return len(found), err
}

// JobTokenByHash returns a token.
func (r Reader) JobTokenByHash(ctx context.Context, hash []byte) (*JobToken, error) {
	return jobTokens.one(ctx, r, "WHERE hash = $1", hash)
}
