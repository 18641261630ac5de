package cluster

// LaneID names a lane: the deliveries to one endpoint, or to one account's callbacks at one origin.
// One node at a time sends them.
type LaneID int64

// IsEndpoint reports whether the lane is an endpoint's.
func (l LaneID) IsEndpoint() bool { return l > 0 }

// IsCallback reports whether the lane is that of callbacks.
func (l LaneID) IsCallback() bool { return l < 0 }

// Hash spreads the lane's bits, most evenly over the high ones. Endpoints' ids are made from it, so it must never change.
func (l LaneID) Hash() uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	return uint64(l) * goldenRatio
}
