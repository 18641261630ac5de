package event

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/ringback-dev/ringback/internal/endpoint/filter"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/textfile"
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
	lane   store.LaneID // NoLane for the callback
	reason skipReason
	detail string
}

// skipOf says why a filter's result skips an endpoint, if it does.
func skipOf(lane store.LaneID, result filter.Result) skip {
	switch result.Verdict {
	case filter.Refused:
		return skip{lane: lane, reason: skipFilter}
	case filter.Failed:
		return skip{lane, skipFilterError, result.Reason}
	}
	return skip{}
}

// SkipRow returns the row that takes the place of a delivery whose filter has refused its event, or failed on it.
func SkipRow(delivery store.Position, result filter.Result) store.Skip {
	s := skipOf(delivery.Lane, result)
	return store.Skip{Position: delivery, Reason: int64(s.reason), Detail: s.detail}
}

// Skips returns the destinations that did not get an event, each with its latest reason.
// It leaves out those that a recovery has since given one of the deliveries.
func (s *Service) Skips(ctx context.Context, e *store.Event, deliveries []*store.Logged) (views []wire.Skip, err error) {
	all := unpackSkips(e.Skipped)
	added, err := s.Store.SkipsOf(ctx, e.Seq)
	for _, row := range added {
		all = slices.DeleteFunc(all, func(planned skip) bool { return planned.lane == row.Lane })
		all = append(all, skip{row.Lane, skipReason(row.Reason), row.Detail})
	}
	for _, skipped := range all {
		recovered := slices.ContainsFunc(deliveries, func(d *store.Logged) bool { return d.Lane == skipped.lane })
		if !recovered {
			views = append(views, skipped.view())
		}
	}
	return views, err
}

// An event may skip a hundred endpoints, so each is packed: lane, reason, and the detail behind its length.
const skipHeadBytes = 8 + 1 + 1

func (s skip) appendTo(b []byte) []byte {
	detail := textfile.Head(s.detail, 200)
	b = binary.BigEndian.AppendUint64(b, uint64(s.lane))
	return append(append(b, byte(s.reason), byte(len(detail))), detail...)
}

func unpackSkips(b []byte) (all []skip) {
	for len(b) > 0 {
		end := skipHeadBytes + int(b[skipHeadBytes-1])
		all = append(all, skip{store.LaneID(binary.BigEndian.Uint64(b)), skipReason(b[8]), string(b[skipHeadBytes:end])})
		b = b[end:]
	}
	return all
}

func (s skip) view() wire.Skip {
	v := wire.Skip{Reason: skipReasons[s.reason].code, Message: skipReasons[s.reason].message + s.detail}
	if s.lane != store.NoLane {
		v.Endpoint = store.EndpointID(s.lane).String()
	}
	return v
}
