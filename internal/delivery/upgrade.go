package delivery

import (
	"context"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/chore"
	"github.com/ringback-dev/ringback/internal/support/seal"
)

// SealingURLs is the background work that encrypts the URLs which format 1 stored in clear.
func (s *Service) SealingURLs() chore.Chore {
	return chore.Chore{Name: "encrypt old URLs", Single: true, Every: time.Minute, Step: s.sealURLs}
}

func (s *Service) sealURLs(ctx context.Context) (more bool, err error) {
	const chunk = 200
	deliveries, err := s.Store.UnsealedDeliveries(ctx, chunk)
	if len(deliveries) == 0 {
		return false, err
	}
	for _, d := range deliveries {
		d.SealedURL, err = seal.Value(s.Box, d.URL)
		if err != nil {
			return false, err
		}
	}
	return true, s.Store.Write(store.Scope{}, func(tx *store.Tx) error {
		for _, d := range deliveries {
			tx.SealURL(d)
		}
		return nil
	})
}

// loggedURL returns where a delivery went, with its password and query values masked.
func (s *Service) loggedURL(d *store.Delivery) (string, error) {
	if d.SealedURL == nil {
		return d.URL, nil
	}
	return seal.Open[string](s.Box, d.SealedURL)
}
