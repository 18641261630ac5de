package store

import "github.com/ringback-dev/ringback/internal/cluster"

// JobChanged is signalled at each change of a job.
func JobChanged(seq int64) cluster.Topic { return cluster.Topic{Kind: "job", Seq: seq} }

// QueueFilled is signalled when a job of a queue may have become claimable.
func QueueFilled(name string) cluster.Topic { return cluster.Topic{Kind: "queue", Name: name} }

// EventAdded is signalled at each new event of an account.
func EventAdded(account string) cluster.Topic { return cluster.Topic{Kind: "feed", Name: account} }

// AccountDeleted is signalled when the last row of an account has gone.
func AccountDeleted(id string) cluster.Topic { return cluster.Topic{Kind: "deleted", Name: id} }

// The topics of the background loops.
var (
	FetchWanted     = cluster.Topic{Kind: "fetch"}
	QuotaChanged    = cluster.Topic{Kind: "quota"}
	ReplayStarted   = cluster.Topic{Kind: "replay"}
	UploadEnded     = cluster.Topic{Kind: "upload"}
	DataErased      = cluster.Topic{Kind: "erased"}
	AccountDeleting = cluster.Topic{Kind: "delete"}
)
