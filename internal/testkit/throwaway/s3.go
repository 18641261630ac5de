package throwaway

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const (
	s3Key    = "throwaway"
	s3Secret = "the-secret-of-the-throwaway-s3"
	s3Bucket = "files"
)

// s3 is a SeaweedFS that checks signatures, and has one bucket.
type s3 struct {
	address string
	folder  *folder
	server  *tether
}

var sharedS3 = sync.OnceValues(startS3)

func startS3() (*s3, error) {
	cache, _ := os.UserCacheDir() // without one, PATH is still looked at
	weed, err := find("weed", "conda create -c conda-forge -p "+filepath.Join(cache, "ringback", "seaweedfs")+" seaweedfs", filepath.Join(cache, "ringback", "seaweedfs", "bin"))
	if err != nil {
		return nil, err
	}
	f, err := newFolder()
	if err != nil {
		return nil, err
	}
	identities := `{"identities":[{"name":"test","credentials":[{"accessKey":"` + s3Key + `","secretKey":"` + s3Secret + `"}],"actions":["Admin"]}]}`
	if err := os.WriteFile(filepath.Join(f.path, "s3.json"), []byte(identities), 0o600); err != nil {
		return nil, err
	}
	command := []string{
		// It would make seven volumes at the first write, and wait seconds between them.
		"env", "WEED_MASTER_VOLUME_GROWTH_COPY_1=1",
		weed, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=4096",
		"-volume.max=32", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock",
	}
	var port string
	for _, flag := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc", "s3.port"} {
		port, err = FreePort()
		if err != nil {
			return nil, err
		}
		command = append(command, "-"+flag+"="+port)
	}
	address := "127.0.0.1:" + port
	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(s3Key, s3Secret, ""), Region: "us-east-1", MaxRetries: 1})
	if err != nil {
		return nil, err
	}
	server, err := f.serve("KILL", func() error {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		_ = client.MakeBucket(ctx, s3Bucket, minio.MakeBucketOptions{}) // an earlier try may have made it
		put := func() error {
			_, err := client.PutObject(ctx, s3Bucket, "ready", strings.NewReader("yes"), 3, minio.PutObjectOptions{})
			return err
		}
		// It takes its first file at once, and the second when it is 15 seconds old.
		return errors.Join(put(), put())
	}, command...)
	return &s3{address, f, server}, err
}

// Bucket returns the s3:// URL of an empty place, on a server that a package's tests share.
func Bucket(t testing.TB) string {
	t.Helper()
	skipIfShort(t, "S3 server")
	s, err := sharedS3()
	must(t, err)
	return s.newPlace()
}

// OwnBucket is [Bucket] on a server for one test. Its bucket has the same name as the shared server's.
func OwnBucket(t testing.TB) string {
	t.Helper()
	skipIfShort(t, "S3 server")
	s, err := startS3()
	must(t, err)
	t.Cleanup(s.folder.remover.end)
	t.Cleanup(s.server.end)
	return s.newPlace()
}

func (s *s3) newPlace() string {
	return "s3://" + s3Key + ":" + s3Secret + "@" + s3Bucket + "/" + rand.Text() + "?region=us-east-1&endpoint=http://" + s.address
}
