package store

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/ringback-dev/ringback/internal/cluster"
)

// LaneID names a lane.
type LaneID = cluster.LaneID

// NoLane is the ID of no lane. In a filter, a notice or a series it stands for all of an account's.
const NoLane LaneID = 0

// EndpointLane returns the lane of an endpoint.
func EndpointLane(endpoint ID) LaneID { return LaneID(endpoint.Seq) }

// CallbackLane returns the lane of an account's callbacks to one origin. It is negative, so no endpoint has it.
func CallbackLane(account, origin string) LaneID {
	sum := sha256.Sum256([]byte(account + " " + origin))
	return -1 - LaneID(binary.BigEndian.Uint64(sum[:])>>2)
}

// laneNumbers returns lanes as the databases have them.
func laneNumbers(lanes []LaneID) []int64 {
	numbers := make([]int64, len(lanes))
	for i, lane := range lanes {
		numbers[i] = int64(lane)
	}
	return numbers
}
