package blob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/ringback-dev/ringback/internal/support/problem"
)

// bucket is the objects under one prefix of an S3 bucket.
type bucket struct {
	client       *minio.Client
	name, prefix string
	// spool is the folder where a file waits until it is whole.
	spool string
}

// Put goes by way of the disk. A stream of unknown length would take
// megabytes of memory for each upload, and could not be sent again.
func (b *bucket) Put(key string, r io.Reader, also io.Writer) error {
	f, err := os.CreateTemp(b.spool, "upload-")
	if err != nil {
		return err
	}
	if os.Remove(f.Name()) != nil { // with no name it leaves nothing after a crash, but Windows wants it closed first
		defer os.Remove(f.Name())
	}
	defer f.Close()
	size, err := io.CopyBuffer(io.MultiWriter(f, also), r, make([]byte, 128<<10))
	if err != nil {
		return err
	}
	return b.put(context.Background(), key, io.NewSectionReader(f, 0, size))
}

func (b *bucket) put(ctx context.Context, name string, r *io.SectionReader) error {
	const slowestRate, singlePut = 256 << 10, 1 << 30
	ctx, cancel := context.WithTimeout(ctx, patience+time.Duration(r.Size()/slowestRate)*time.Second)
	defer cancel()
	options := minio.PutObjectOptions{
		// One request leaves no parts behind if it is cut off.
		DisableMultipart: r.Size() <= singlePut,
		// A bucket with Object Lock refuses an upload without a checksum, and this one every service knows.
		SendContentMd5: true,
	}
	_, err := b.client.PutObject(ctx, b.name, b.prefix+name, r, r.Size(), options)
	return b.explain(err)
}

const patience = 20 * time.Second

func (b *bucket) Get(ctx context.Context, key string) (io.ReadSeekCloser, error) {
	object, err := b.client.GetObject(ctx, b.name, b.prefix+key, minio.GetObjectOptions{})
	if err != nil {
		return nil, b.explain(err)
	}
	if _, err := object.Stat(); err != nil { // no request is made before it
		_ = object.Close()
		return nil, b.explain(err)
	}
	return object, nil
}

func (b *bucket) Delete(key string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	err := b.explain(b.client.RemoveObject(ctx, b.name, b.prefix+key, minio.RemoveObjectOptions{}))
	if errors.Is(err, fs.ErrNotExist) { // as Google's service answers, where Amazon's says that it is done
		return nil
	}
	return err
}

func (b *bucket) Walk(ctx context.Context, before time.Time, visit func(keys []string) error) error {
	var keys []string
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix}) {
		if object.Err != nil {
			return b.explain(object.Err)
		}
		if name := strings.TrimPrefix(object.Key, b.prefix); BegunBefore(name, before) {
			keys = append(keys, name)
		}
		if len(keys) == perVisit {
			if err := visit(keys); err != nil {
				return err
			}
			keys = nil
		}
	}
	return cmp.Or(ctx.Err(), visit(keys))
}

func (b *bucket) Note(ctx context.Context, name Note) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	object, _, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, b.prefix+string(name), minio.GetObjectOptions{})
	err = b.explain(err)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer object.Close()
	text, err := io.ReadAll(object)
	return string(text), b.explain(err)
}

func (b *bucket) SetNote(ctx context.Context, name Note, text string) error {
	return b.put(ctx, string(name), io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))))
}

// Place leaves out the endpoint, since nodes may reach one service by different addresses.
func (b *bucket) Place() (string, error) { return b.String(), nil }

func (b *bucket) String() string { return "s3://" + b.name + "/" + b.prefix }

func (b *bucket) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case minio.ToErrorResponse(err).Code == minio.NoSuchKey:
		return fs.ErrNotExist
	case errors.Is(err, fs.ErrNotExist):
		err = errors.New(err.Error()) // a file of credentials is missing, and that must not pass for a missing object
	}
	return fmt.Errorf("%w: %s: %w", problem.ErrUnavailable, b, err)
}
