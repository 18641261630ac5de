package blob

import (
	"cmp"
	"hash"
	"io"
	"os"
	"sync"
)

const (
	chunkBytes = 256 << 10
	// syncEvery has the disk write a large file while it arrives, and not only after.
	syncEvery = 16 << 20
)

var chunks = sync.Pool{New: func() any { return new([2][chunkBytes]byte) }}

// pour copies r to a file and a hash. Hashing takes as long as the rest together, so
// a chunk is hashed while it is written and the next one is read.
func pour(f *os.File, hash hash.Hash, r io.Reader) (err error) {
	buffers := chunks.Get().(*[2][chunkBytes]byte)
	defer chunks.Put(buffers)
	var (
		hashing, syncing sync.WaitGroup
		syncErr          error
	)
	for i, readErr := 1, error(nil); readErr == nil && err == nil; i++ {
		chunk := buffers[i%2][:0]
		for len(chunk) < chunkBytes && readErr == nil { // io.ReadFull would pass a cut-off reader for a whole one
			var n int
			n, readErr = r.Read(chunk[len(chunk):chunkBytes])
			chunk = chunk[:len(chunk)+n]
		}
		hashing.Wait()
		hashing.Go(func() { hash.Write(chunk) })
		if _, err = f.Write(chunk); readErr != io.EOF { //nolint:errorlint // a reader returns EOF bare
			err = cmp.Or(readErr, err)
		}
		if i%(syncEvery/chunkBytes) == 0 {
			syncing.Wait()
			// A failed write to the disk is reported to one sync only, so none may be ignored.
			syncing.Go(func() { syncErr = cmp.Or(syncErr, f.Sync()) })
		}
	}
	hashing.Wait()
	syncing.Wait()
	return cmp.Or(err, syncErr)
}
