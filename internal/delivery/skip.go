package delivery

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/endpoint/filter"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// skipReason is stored with events, so the values never change.
type skipReason byte

const (
	notSkipped skipReason = iota
	skipType
	skipFilter
	skipFilterError
	skipDisabled
	skipNotSent
	skipCallbackOnly
	skipCallbackInstead
	skipNoSecret
)

var skipReasons = [...]struct{ code, message string }{
	skipType:            {"type", "the event's type is not among those it asked for"},
	skipFilter:          {"filter", "its filter did not pass the event"},
	skipFilterError:     {"filter_error", "its filter failed on this event: "},
	skipDisabled:        {"disabled", "it was disabled; enable it and recover to send what it missed"},
	skipNotSent:         {"contract", "its contract does not send events of this type"},
	skipCallbackOnly:    {"contract", "the event's contract sends to callbacks only"},
	skipCallbackInstead: {"contract", "under the event's contract, the callback takes the place of endpoints"},
	skipNoSecret:        {"no_secret", "the event's contract signs with the caller's secret, and none was given"},
}

// skip is a destination that gets no delivery.
type skip struct {
	lane   int64 // 0 for the callback
	reason skipReason
	detail string
}

// skipOf says why a filter's result skips an endpoint, if it does.
func skipOf(lane int64, result filter.Result) skip {
	switch result.Verdict {
	case filter.Refused:
		return skip{lane: lane, reason: skipFilter}
	case filter.Failed:
		return skip{lane, skipFilterError, result.Reason}
	}
	return skip{}
}

func (s skip) row(event int64) store.Skip {
	return store.Skip{Position: store.Position{Seq: event, Lane: s.lane}, Reason: int64(s.reason), Detail: s.detail}
}

// skipsOf returns those that were planned with an event and those that its lanes have added, the latest for each lane.
func (s *Service) skipsOf(ctx context.Context, e *store.Event) ([]skip, error) {
	all := unpackSkips(e.Skipped)
	added, err := s.Store.SkipsOf(ctx, e.Seq)
	for _, row := range added {
		all = slices.DeleteFunc(all, func(planned skip) bool { return planned.lane == row.Lane })
		all = append(all, skip{row.Lane, skipReason(row.Reason), row.Detail})
	}
	return all, err
}

// An event may skip a hundred endpoints, so each is packed: lane, reason, and the detail behind its length.
const skipHeadBytes = 8 + 1 + 1

func (s skip) appendTo(b []byte) []byte {
	detail := strings.ToValidUTF8(s.detail[:min(len(s.detail), 200)], "")
	b = binary.BigEndian.AppendUint64(b, uint64(s.lane))
	return append(append(b, byte(s.reason), byte(len(detail))), detail...)
}

func unpackSkips(b []byte) (all []skip) {
	for len(b) > 0 {
		end := skipHeadBytes + int(b[skipHeadBytes-1])
		all = append(all, skip{int64(binary.BigEndian.Uint64(b)), skipReason(b[8]), string(b[skipHeadBytes:end])})
		b = b[end:]
	}
	return all
}

func (s skip) view() wire.Skip {
	v := wire.Skip{Reason: skipReasons[s.reason].code, Message: skipReasons[s.reason].message + s.detail}
	if s.lane != 0 {
		v.Endpoint = store.EndpointID(s.lane).String()
	}
	return v
}
