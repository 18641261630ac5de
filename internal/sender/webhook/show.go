package webhook

import (
	"slices"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/sender"
	"github.com/ringback-dev/ringback/wire"
)

// MaskedHeaders returns the headers of a message's attempt, with the values that may be credentials masked.
// to is nil for an endpoint that has been deleted, whose request then has no signature.
func MaskedHeaders(m *sender.Message, to *Destination, number int64, at time.Time) []egress.Header {
	const authorization = "Authorization"
	c := m.Contract
	attempt := contract.Attempt{Number: int(number), Time: at}
	if to != nil {
		attempt.Keys, _ = to.signerFor(c).keys(c, at) // a secret that cannot sign shows as the attempt's error
	}
	fields := m.Fields()
	headers := []egress.Header{{Name: "Content-Type", Value: "application/json"}}
	headers = c.AppendHeaders(headers, &fields, m.AppendBody(nil), attempt)
	if to != nil {
		for _, h := range to.headers {
			if !c.SetsHeader(h.Name) {
				headers = append(headers, egress.Header{Name: h.Name, Value: wire.Masked})
			}
		}
	}
	i := slices.IndexFunc(headers, func(h egress.Header) bool { return strings.EqualFold(h.Name, authorization) })
	switch {
	case i >= 0:
		headers[i].Value = wire.Masked
	case to != nil && (to.tokens != nil || to.url.HasCredentials()):
		headers = append(headers, egress.Header{Name: authorization, Value: wire.Masked})
	}
	return headers
}
