package job

import (
	"errors"
	"net/http"
	"syscall"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// Upload is a staged file with its name.
type Upload struct {
	Name string
	*Staged
}

func filesOf(uploads []Upload) []store.JobFile {
	files := make([]store.JobFile, len(uploads))
	for i, u := range uploads {
		files[i] = store.JobFile{Key: u.row.Key, Name: u.Name, Size: u.size, Type: u.Type}
	}
	return files
}

// storedBy returns what some files would add to an account.
func storedBy(uploads []Upload) (sum store.Stored) {
	for _, u := range uploads {
		sum = sum.Plus(store.StoredFile(u.row.Key, u.size))
	}
	return sum
}

// attach names staged files in a write, and returns their list.
func attach(tx *store.Tx, account string, uploads []Upload) (store.JobFiles, error) {
	for _, u := range uploads {
		if u.refusal != nil {
			return "", u.refusal
		}
		if time.Since(u.began) > MaxStaging {
			return "", problem.New(http.StatusRequestTimeout, "", "the upload took more than %s", MaxStaging)
		}
		tx.AddFile(account, u.row, u.size)
	}
	tx.OnCommit(func() {
		for _, u := range uploads {
			u.taken = true
			if u.upload != nil {
				u.upload.Done() // the account's row counts it from here on
			}
		}
	})
	return store.JobFilesOf(filesOf(uploads)), nil
}

// keepIfUnsure leaves files to the sweep of orphans when a commit has failed, since it may have reached the disk.
// One that found no room has not, and its files would keep the disk full.
func keepIfUnsure(err error, uploads []Upload) {
	if !errors.Is(err, problem.ErrUnavailable) || errors.Is(err, syscall.ENOSPC) {
		return
	}
	for _, u := range uploads {
		u.taken = true
	}
}

// Discard removes staged files, unless a job has taken them.
func (s *Service) Discard(uploads ...Upload) {
	for _, u := range uploads {
		if u.upload == nil {
			continue
		}
		if !u.taken && u.refusal == nil && s.Blobs.Delete(u.row.Key) != nil {
			s.removeLater(u.row.Key)
		}
		u.upload.Done()
	}
}
