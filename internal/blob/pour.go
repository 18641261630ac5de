package blob

import (
	"cmp"
	"io"
	"os"
	"sync"

	"golang.org/x/sync/errgroup"
)

const (
	chunkBytes = 512 << 10
	// fastPours get such chunks at once. Any more make do with little, since there may be one for each connection.
	fastPours = 16
	// syncEvery has the disk write a large file while it arrives, and not only after.
	syncEvery = 16 << 20
)

var chunks = sync.Pool{New: func() any { return new([2][chunkBytes]byte) }}

var pouring = make(chan struct{}, fastPours)

// pour copies r to a file and to also. Each takes about as long as reading does,
// so both get a chunk while the next is read.
func pour(f *os.File, also io.Writer, r io.Reader) (err error) {
	select {
	case pouring <- struct{}{}:
		defer func() { <-pouring }()
	default:
		_, err := io.Copy(io.MultiWriter(f, also), r)
		return err
	}
	buffers := chunks.Get().(*[2][chunkBytes]byte)
	defer chunks.Put(buffers)
	// A failed write to the disk is reported to one sync only, so the errors of these count too.
	var writing, syncing errgroup.Group
	syncing.SetLimit(1)
	for i := 1; err == nil; i++ {
		chunk := buffers[i%2][:0]
		for len(chunk) < chunkBytes && err == nil { // io.ReadFull would pass a cut-off reader for a whole one
			var n int
			n, err = r.Read(chunk[len(chunk):chunkBytes])
			chunk = chunk[:len(chunk)+n]
		}
		if writing.Wait() != nil {
			break
		}
		for _, w := range [...]io.Writer{f, also} {
			writing.Go(func() error {
				_, err := w.Write(chunk)
				return err
			})
		}
		if i%(syncEvery/chunkBytes) == 0 {
			syncing.TryGo(f.Sync)
		}
	}
	if err == io.EOF {
		err = nil
	}
	return cmp.Or(err, writing.Wait(), syncing.Wait())
}
