package store

import "context"

// Upload is a row of uploads: a file that comes in parts, and belongs to no job yet.
type Upload struct {
	ID
	Account string
	// Token is the Seq of the job token that began it, or 0.
	Token                   int64
	Length, Received, Parts int64
	// Stored is what it adds to its account's count until it has ended.
	Stored  Stored
	Expires Instant
	Ended   bool
	// Metadata is as the client gave it.
	Name, Metadata string
}

var uploads = define("uploads", 1, table[int64, Upload]{
	keyOf:   func(u *Upload) int64 { return u.Seq },
	lockRow: func(u *Upload) Scope { return Of(u.Account) },
	columns: func(u *Upload) []column {
		return []column{
			{"seq", &u.Seq}, {"salt", &u.Salt}, {"account", &u.Account}, {"token", &u.Token},
			{"length", &u.Length}, {"received", &u.Received}, {"parts", &u.Parts}, {"file_bytes", &u.Stored.Files}, {"row_bytes", &u.Stored.Rows},
			{"expires", &u.Expires}, {"ended", &u.Ended}, {"name", &u.Name}, {"metadata", &u.Metadata},
		}
	},
})

// IsOpen reports whether the upload can still be added to or taken. u may be nil.
func (u *Upload) IsOpen(now Instant) bool { return u != nil && !u.Ended && u.Expires > now }

// Upload returns an upload that is open.
func (tx *Tx) Upload(id ID) (Upload, bool) {
	u, ok := tx.uploads.get(id.Seq)
	return u, ok && u.ID == id && u.IsOpen(tx.now)
}

// AddUpload adds an upload with an ID from [Tx.NewID].
func (tx *Tx) AddUpload(u *Upload) {
	u.Stored = Stored{Rows: int64(slotWeight + len(u.Name) + len(u.Metadata))}
	tx.AddStored(u.Account, u.Stored)
	tx.countUploads(u.Token, 1)
	tx.uploads.insert(*u)
}

func (tx *Tx) countUploads(token, change int64) {
	if token == 0 {
		return
	}
	if t, ok := tx.JobToken(token); ok {
		t.Uploads += change
		tx.PutJobToken(t)
	}
}

// AddUploadPart appends a file that the write has added with [Tx.AddFile].
func (tx *Tx) AddUploadPart(u *Upload, part JobFile) {
	tx.exec("INSERT INTO ringback.upload_parts (upload, number, key) VALUES ($1, $2, $3)", u.Seq, u.Parts, part.Key)
	rows := Stored{Rows: slotWeight}
	tx.AddStored(u.Account, rows)
	u.Stored = u.Stored.Plus(rows).Plus(part.Stored())
	u.Received += part.Size
	u.Parts++
	tx.uploads.put(*u)
}

// EndUpload takes an upload from its account's count. Its parts may be many, so [Tx.RemoveUpload] comes later.
func (tx *Tx) EndUpload(u *Upload) {
	if u.Ended {
		return
	}
	tx.AddStored(u.Account, Stored{}.Minus(u.Stored))
	tx.countUploads(u.Token, -1)
	u.Ended = true
	u.Expires = 0
	tx.uploads.put(*u)
	tx.Signal(UploadEnded)
}

// RemoveUpload forgets up to limit parts of an upload that has ended, and with the last the upload.
// It returns the keys of their blobs, which the caller removes after the commit.
func (tx *Tx) RemoveUpload(ctx context.Context, u *Upload, limit int64) (blobs []string, err error) {
	u.Parts = max(u.Parts-limit, 0)
	const lastParts = "FROM ringback.upload_parts WHERE upload = $1 AND number >= $2"
	keys, err := values[string](ctx, tx.Earlier, "SELECT key "+lastParts, u.Seq, u.Parts)
	tx.exec("DELETE "+lastParts, u.Seq, u.Parts)
	tx.weight += (1 + len(keys)) * rowWeight
	if u.Parts == 0 {
		tx.uploads.set(u.Seq, nil)
	} else {
		tx.uploads.put(*u)
	}
	return tx.forgetFiles(keys), err
}

// ExpiredUploads returns some of those that have ended or whose time is up.
func (tx *Tx) ExpiredUploads(ctx context.Context, limit int) ([]Upload, error) {
	p, err := uploads.page(ctx, tx.Read, limit, tx.indexedBy("uploads_by_expiry")+"WHERE expires <= $1 ORDER BY expires", tx.now)
	return tx.uploads.adopt(p.Rows), err
}

// UploadsOf returns some of an account's that have not ended.
func (tx *Tx) UploadsOf(ctx context.Context, account string, limit int) ([]Upload, error) {
	p, err := uploads.page(ctx, tx.Read, limit, tx.indexedBy("uploads_by_account")+"WHERE NOT ended AND account = $1", account)
	return tx.uploads.adopt(p.Rows), err
}

// Upload returns an upload, open or not.
func (r Reader) Upload(ctx context.Context, id ID) (*Upload, error) {
	return uploads.one(ctx, r, byID, id.Seq, id.Salt)
}

// UploadParts returns the keys of an upload's files, in order.
func (r Reader) UploadParts(ctx context.Context, u *Upload) ([]string, error) {
	return values[string](ctx, r, "SELECT key FROM ringback.upload_parts WHERE upload = $1 ORDER BY number", u.Seq)
}
