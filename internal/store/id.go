package store

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/ringback-dev/ringback/wire"
)

// ID names a row. Users see it as a version 7 UUID, from which Seq, the row's
// integer key, can be read back, so no table needs an index of UUIDs.
type ID struct {
	// Seq rises with every row that the writer makes and stays close to Unix nanoseconds.
	Seq int64
	// Salt is random, so that two installations never make the same UUID.
	Salt int64
}

const (
	saltBits = 54
	perMilli = int64(time.Millisecond)
)

// NewSalt returns a random [ID.Salt].
func NewSalt() int64 { return rand.Int64N(1 << saltBits) }

// UUID holds 48 bits of milliseconds, 20 bits of nanoseconds and the salt.
func (id ID) UUID() (u uuid.UUID) {
	ms := uint64(id.Seq / perMilli)
	ns := uint64(id.Seq % perMilli)
	binary.BigEndian.PutUint64(u[:8], ms<<16|7<<12|ns>>8)
	binary.BigEndian.PutUint64(u[8:], 1<<63|ns&0xff<<saltBits|uint64(id.Salt))
	return u
}

func (id ID) String() string { return id.UUID().String() }

// Created returns when the row was made.
func (id ID) Created() Instant { return Instant(id.Seq) }

// Position is the row's place in its list.
func (id ID) Position() Position { return Position{Seq: id.Seq} }

// ParseID reads a UUID. Text that Ringback could not have made gives an ID that no row has.
func ParseID(text string) ID {
	u, err := uuid.Parse(strings.TrimSpace(text))
	if err != nil {
		return noID
	}
	return FromUUID(u)
}

var noID = ID{Seq: math.MaxInt64}

// FromUUID undoes [ID.UUID].
func FromUUID(u uuid.UUID) ID {
	hi := binary.BigEndian.Uint64(u[:8])
	lo := binary.BigEndian.Uint64(u[8:])
	ns := hi&0xfff<<8 | lo>>saltBits&0xff
	id := ID{Seq: int64(hi>>16)*perMilli + int64(ns), Salt: int64(lo & (1<<saltBits - 1))}
	if id.Seq <= 0 || id.UUID() != u {
		return noID
	}
	return id
}

// FilterID is [ParseID] for a filter, in which no text is no ID.
func FilterID(text string) ID {
	if text == "" {
		return ID{}
	}
	return ParseID(text)
}

// Instant is a time in Unix nanoseconds. Zero is no time.
type Instant int64

// At returns the Instant of t, or the nearest one if t is centuries away.
func At(t time.Time) Instant {
	if t.IsZero() {
		return 0
	}
	return Instant(max(1, t.Sub(time.Unix(0, 0)))) // Sub saturates
}

// Add returns i+d.
func (i Instant) Add(d time.Duration) Instant { return i + Instant(d) }

// Sub returns i-j.
func (i Instant) Sub(j Instant) time.Duration { return time.Duration(i - j) }

// Time returns i in UTC.
func (i Instant) Time() time.Time { return time.Unix(0, int64(i)).UTC() }

// Wire returns i as the API shows it.
func (i Instant) Wire() wire.Time {
	if i <= 0 {
		return wire.Time{}
	}
	return wire.At(i.Time())
}
