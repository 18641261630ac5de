package job

import (
	"archive/zip"
	"compress/flate"
	"context"
	"io"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
)

// ZipBytes is about the memory that writing a zip takes: its encoder, its buffers, and a directory of a thousand names.
const ZipBytes = 2 << 20

// writeZip compresses nothing, since documents and images are compressed already. Its entries are deflate
// streams all the same: a reader that streams, such as Java's, cannot find the end of a stored one whose checksum follows it.
func (s *Service) writeZip(ctx context.Context, w io.Writer, files []store.JobFile, modified time.Time) error {
	encoder, err := flate.NewWriter(nil, flate.NoCompression)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(entry io.Writer) (io.WriteCloser, error) {
		encoder.Reset(entry)
		return encoder, nil
	})
	buffer := make([]byte, 64<<10)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.Name, Method: zip.Deflate, Modified: modified}
		header.SetMode(0o644)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if err := s.copyFile(ctx, entry, f.Key, buffer); err != nil {
			return err
		}
	}
	return archive.Close()
}

func (s *Service) copyFile(ctx context.Context, w io.Writer, key string, buffer []byte) error {
	content, err := s.open(ctx, key)
	if err != nil {
		return err
	}
	defer content.Close()
	// A file's own WriteTo would make a buffer for each.
	_, err = io.CopyBuffer(w, struct{ io.Reader }{content}, buffer)
	return err
}
