package capacity

import (
	"cmp"
	"context"
	"io"

	"github.com/ringback-dev/ringback/internal/store"
)

// checkEvery is how many bytes of a file may arrive between two looks at the disk.
const checkEvery = 256 << 10

// Upload reads a file that is on its way to the file store, and fails once there is no room for it.
// Until [Upload.Done] its bytes count with the account's other uploads, so many at once get no more room than one.
type Upload struct {
	ctx     context.Context
	disks   *Disks
	content io.Reader
	account store.Account
	purpose Purpose
	// counted bytes are in the account's sum of uploads, and unchecked ones have come since.
	counted, unchecked int64
	// Refusal is set once reading has failed for lack of room. The content is then unread from that point on.
	Refusal error
}

// Receive begins an upload for an account. If that is nil, only the room that all must leave is checked.
func (d *Disks) Receive(ctx context.Context, a *store.Account, purpose Purpose, content io.Reader) *Upload {
	u := &Upload{ctx: ctx, disks: d, content: content, purpose: purpose, account: store.Account{MaxStored: endless}}
	if a != nil {
		u.account = *a
	}
	return u
}

func (u *Upload) Read(p []byte) (int, error) {
	if u.Refusal == nil && (u.counted == 0 && u.unchecked > 0 || u.unchecked >= checkEvery) {
		u.Refusal = u.check()
	}
	if u.Refusal != nil {
		return 0, u.Refusal
	}
	n, err := u.content.Read(p)
	u.unchecked += int64(n)
	return n, err
}

func (u *Upload) check() error {
	uploading := u.disks.addUploading(u.account.ID, u.unchecked)
	u.counted += u.unchecked
	u.unchecked = 0
	free, err := u.disks.freeIn(u.ctx, cmp.Or(u.disks.filesDir, u.disks.dataDir), u.purpose)
	if err != nil {
		return err
	}
	a := u.account
	if u.disks.filesDir == "" && a.MaxStored == store.Unlimited {
		a.Stored.Files = 0 // they are in S3, and only the uploads are on this disk
	}
	return Check(&a, store.Stored{Files: uploading}, store.Stored{Files: free}, u.purpose)
}

// Done ends the upload, once a commit has named its file or the file has been removed.
func (u *Upload) Done() {
	u.disks.addUploading(u.account.ID, -u.counted)
	u.counted = 0
}

func (d *Disks) addUploading(account string, bytes int64) (sum int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	sum = d.uploading[account] + bytes
	if sum == 0 {
		delete(d.uploading, account)
	} else {
		d.uploading[account] = sum
	}
	return sum
}
