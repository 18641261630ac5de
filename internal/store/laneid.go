package store

import (
	"crypto/sha256"
	"encoding/binary"
)

// LaneID names a lane: the deliveries to one endpoint, or to one account's callbacks at one origin.
type LaneID int64

// NoLane is the ID of no lane. In a filter, a notice or a series it stands for all of an account's.
const NoLane LaneID = 0

// EndpointLane returns the lane of an endpoint.
func EndpointLane(endpoint ID) LaneID { return LaneID(endpoint.Seq) }

// CallbackLane returns the lane of an account's callbacks to one origin. It is negative, so no endpoint has it.
func CallbackLane(account, origin string) LaneID {
	sum := sha256.Sum256([]byte(account + " " + origin))
	return -1 - LaneID(binary.BigEndian.Uint64(sum[:])>>2)
}

// IsEndpoint reports whether the lane is an endpoint's.
func (l LaneID) IsEndpoint() bool { return l > 0 }

// IsCallback reports whether the lane is that of callbacks.
func (l LaneID) IsCallback() bool { return l < 0 }

// laneNumbers returns lanes as the databases have them.
func laneNumbers(lanes []LaneID) []int64 {
	numbers := make([]int64, len(lanes))
	for i, lane := range lanes {
		numbers[i] = int64(lane)
	}
	return numbers
}
