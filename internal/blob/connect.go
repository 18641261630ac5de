package blob

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/support/trust"
)

func openBucket(u *url.URL, places config.Places) (Store, error) {
	endpoint, err := endpointOf(u)
	if err != nil {
		return nil, err
	}
	secure := endpoint.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	transport.DialContext = (&net.Dialer{Timeout: 5 * time.Second}).DialContext
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	if secure && places.CAFile != "" {
		transport.TLSClientConfig.RootCAs, err = trust.Roots(places.CAFile)
		if err != nil {
			return nil, fmt.Errorf("--ca-file: %w", err)
		}
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds:      credentialsOf(u),
		Region:     cmp.Or(u.Query().Get("region"), os.Getenv("AWS_REGION")),
		Secure:     secure,
		Transport:  transport,
		MaxRetries: 3,
	})
	prefix := strings.TrimLeft(strings.Trim(u.Path, "/")+"/", "/")
	return &bucket{client: client, name: u.Host, prefix: prefix, spool: places.Data}, err
}

func endpointOf(u *url.URL) (*url.URL, error) {
	address := cmp.Or(u.Query().Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com")
	endpoint, err := url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil, endpoint.Host == "", endpoint.Scheme != "http" && endpoint.Scheme != "https":
		return nil, errors.New("the S3 endpoint must be a URL such as https://s3.example.com")
	case strings.Trim(endpoint.Path, "/") != "":
		return nil, fmt.Errorf("the S3 endpoint has the path %s, and must be a host alone; the bucket goes after s3://", endpoint.Path)
	}
	return endpoint, nil
}

// credentialsOf leaves the machine's role out of the chain, which would hide why that failed and go on with no credentials.
func credentialsOf(u *url.URL) *credentials.Credentials {
	if secret, given := u.User.Password(); given {
		return credentials.NewStaticV4(u.User.Username(), secret, "")
	}
	stored := credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}})
	if found, err := stored.GetWithContext(nil); err == nil && found.AccessKeyID != "" {
		return stored
	}
	// NewIAM takes its argument for the address of whichever service it asks, so STS's is given only when STS is asked.
	if os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "" {
		return credentials.NewIAM(os.Getenv("AWS_ENDPOINT_URL_STS"))
	}
	return credentials.NewIAM("")
}
