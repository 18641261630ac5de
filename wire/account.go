package wire

// OperatorAccount is the built-in account whose endpoints and feed get the
// operator's alerts.
const OperatorAccount = "_operator"

// Account is one customer.
type Account struct {
	ID             string      `json:"id"`
	Name           string      `json:"name,omitempty"`
	Contract       string      `json:"contract"`
	Quota          *QuotaUsage `json:"quota,omitzero"`
	MaxUnfinished  *int64      `json:"max_unfinished,omitzero"`
	MaxRunning     *int64      `json:"max_running,omitzero"`
	Weight         int64       `json:"weight"`
	Queues         []string    `json:"queues,omitzero"`
	MaxFileSize    *int64      `json:"max_file_size,omitzero"`
	MaxStoredBytes *int64      `json:"max_stored_bytes,omitzero"`
	StoredBytes    int64       `json:"stored_bytes" doc:"Its jobs' files, inputs and results, with their events and deliveries."`
	Disabled       bool        `json:"disabled"`
	CreatedAt      Time        `json:"created_at"`
}

// AccountChange creates or changes an account.
type AccountChange struct {
	Name           Field[string]   `json:"name,omitzero"`
	Contract       Field[string]   `json:"contract,omitzero" doc:"The webhook format; standard by default."`
	Secret         Field[string]   `json:"secret,omitzero" doc:"The signing secret, replaced at once. Made for you by default."`
	Quota          Field[*Quota]   `json:"quota,omitzero"`
	MaxUnfinished  Field[*int64]   `json:"max_unfinished,omitzero" doc:"Past this many unfinished jobs, a submit answers 429."`
	MaxRunning     Field[*int64]   `json:"max_running,omitzero" doc:"Jobs that may run at once; the others keep their place in the queue."`
	Weight         Field[*int64]   `json:"weight,omitzero" doc:"The jobs that it starts in each of its turns in a queue, from 1 to 1,000; 1 by default."`
	Queues         Field[[]string] `json:"queues,omitzero" doc:"The queues that it may use; null for all."`
	MaxFileSize    Field[*int64]   `json:"max_file_size,omitzero" doc:"Lowers the server's limit on each file that it submits, in bytes."`
	MaxStoredBytes Field[*int64]   `json:"max_stored_bytes,omitzero" doc:"Past this, a submit answers 413. By default it may store as much as it leaves free."`
	Disabled       Field[bool]     `json:"disabled,omitzero" doc:"A disabled account can read, but gets no new jobs or events."`
}

// Period is the UTC calendar period that a quota counts in.
type Period string

// The periods of a quota.
const (
	Day   Period = "day"
	Month Period = "month"
	Total Period = "total"
)

// Quota limits an account's succeeded jobs, their units, or both.
type Quota struct {
	Jobs   int64  `json:"jobs" required:"false" doc:"Beside units, 0 or none leaves the jobs uncounted."`
	Units  *int64 `json:"units,omitzero" doc:"A job is admitted while any are left."`
	Period Period `json:"period" enum:"day,month,total"`
}

// QuotaUsage is a quota and how much of its current period is taken.
type QuotaUsage struct {
	Quota
	Used      int64  `json:"used" doc:"Succeeded jobs."`
	Reserved  int64  `json:"reserved" doc:"Admitted jobs that have not finished."`
	UsedUnits *int64 `json:"used_units,omitzero" doc:"The units of the succeeded jobs, if the quota limits them."`
	ResetsAt  Time   `json:"resets_at,omitzero"`
}

// Secret is the signing secret of an account or an endpoint.
type Secret struct {
	Secret            string `json:"secret"`
	PublicKey         string `json:"public_key,omitempty" doc:"Present for an ed25519 secret."`
	PreviousExpiresAt Time   `json:"previous_expires_at,omitzero" doc:"Until then the previous secret signs too, if the contract allows it."`
}

// PublicKey verifies ed25519 signatures.
type PublicKey struct {
	PublicKey         string `json:"public_key"`
	PreviousPublicKey string `json:"previous_public_key,omitempty" doc:"Present during a rotation's grace period."`
}

// Rotation replaces a signing secret.
type Rotation struct {
	Secret       string `json:"secret,omitempty" doc:"The new secret. Made for you by default."`
	Algorithm    string `json:"algorithm,omitempty" enum:"hmac,ed25519" doc:"The kind of secret to make; by default the present kind."`
	GraceSeconds *int64 `json:"grace_seconds,omitzero" doc:"How long the old secret signs too; 24 hours by default."`
}

// Role says what a key may do.
type Role string

// The roles of a key.
const (
	RoleAdmin   Role = "admin"
	RoleAccount Role = "account"
	RoleWorker  Role = "worker"
)

// NewKey asks for an API key.
type NewKey struct {
	Role      Role   `json:"role,omitempty" enum:"admin,account,worker" doc:"May be left out when account is given."`
	Account   string `json:"account,omitempty" doc:"Required for the role account."`
	Name      string `json:"name,omitempty"`
	ExpiresAt Time   `json:"expires_at,omitzero"`
}

// Key is an API key.
type Key struct {
	ID string `json:"id"`
	NewKey
	Key       string `json:"key,omitempty" doc:"Shown once, when it is made."`
	Hint      string `json:"hint" doc:"The key's last four characters."`
	CreatedAt Time   `json:"created_at"`
}

// AccountFilter selects what belongs to one account.
type AccountFilter struct {
	Account string `json:"account,omitempty"`
	Page
}

// UsageFilter selects days of the usage ledger.
type UsageFilter struct {
	Account string `json:"account,omitempty"`
	Format  string `json:"format,omitempty" enum:"json,csv" doc:"CSV can also be asked for with Accept: text/csv."`
	Span
	Page
}

// Usage is one account's succeeded jobs in one queue on one UTC day.
type Usage struct {
	Account string `json:"account"`
	Queue   string `json:"queue"`
	Day     string `json:"day" format:"date"`
	Jobs    int64  `json:"jobs"`
	Units   int64  `json:"units"`
}
