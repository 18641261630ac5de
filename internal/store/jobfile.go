package store

import (
	"slices"

	"github.com/go-json-experiment/json"
)

// JobFile is one of a job's inputs or outputs.
type JobFile struct {
	Key  string `json:"key"`
	Name string `json:"name"`
	// Size is negative for a file of format 1 that has not been measured yet.
	Size int64 `json:"size"`
	// Type is what its content shows, or empty for a file from before format 3.
	Type string `json:"type,omitempty"`
	// Shared says that another job may have the file too.
	Shared bool `json:"shared,omitzero"`
}

// Stored is what the file adds to its account's count, once however many jobs have it.
func (f JobFile) Stored() Stored { return StoredFile(f.Key, max(f.Size, 0)) }

// JobFiles is a list of them as a job's row has it. The empty one has none.
type JobFiles string

// JobFilesOf returns the list of some files, whose names are valid UTF-8.
func JobFilesOf(files []JobFile) JobFiles {
	if len(files) == 0 {
		return ""
	}
	text, err := json.Marshal(files)
	if err != nil {
		panic(err)
	}
	return JobFiles(text)
}

// List returns the files. A list that is damaged has none.
func (f JobFiles) List() (files []JobFile) {
	if f == "" || json.Unmarshal([]byte(f), &files) != nil {
		return nil
	}
	return files
}

// share is a row of shares. Its account's lock covers it.
type share struct {
	key string
	// others counts the jobs that have the file, but for one.
	others int64
}

var shares = define("shares", 1, table[string, share]{
	keyOf:   func(s *share) string { return s.key },
	columns: func(s *share) []column { return []column{{"key", &s.key}, {"others", &s.others}} },
})

// ShareFiles counts one more job for each file. It returns the list that both the old job and the new must have from now on.
func (tx *Tx) ShareFiles(list JobFiles) JobFiles {
	files := list.List()
	for i := range files {
		files[i].Shared = true
	}
	tx.loadShares(files)
	for _, f := range files {
		s, _ := tx.shares.get(f.Key)
		tx.shares.put(share{f.Key, s.others + 1})
	}
	tx.weight += len(files) * rowWeight
	return JobFilesOf(files)
}

// ReleaseFiles takes files from one of an account's jobs, and forgets those that no other job has.
// It returns the keys of their blobs, which the caller removes after the commit.
func (tx *Tx) ReleaseFiles(account string, list JobFiles) (blobs []string) {
	files := list.List()
	tx.loadShares(files)
	tx.weight += len(files) * rowWeight
	files = slices.DeleteFunc(files, tx.leaveShare)
	var freed Stored
	keys := make([]string, len(files))
	for i, f := range files {
		keys[i] = f.Key
		freed = freed.Plus(f.Stored())
	}
	tx.AddStored(account, Stored{}.Minus(freed))
	return tx.forgetFiles(keys)
}

// leaveShare counts one job fewer for a file, and reports whether any is left.
func (tx *Tx) leaveShare(f JobFile) bool {
	if !f.Shared {
		return false
	}
	s, ok := tx.shares.get(f.Key)
	switch {
	case !ok:
		return false
	case s.others == 1:
		tx.shares.set(f.Key, nil)
	default:
		tx.shares.put(share{f.Key, s.others - 1})
	}
	return true
}

func (tx *Tx) loadShares(files []JobFile) {
	var keys []string
	for _, f := range files {
		if f.Shared {
			keys = append(keys, f.Key)
		}
	}
	if len(keys) > 0 {
		preload(&tx.shares, keys)
		tx.sync()
	}
}
