package wire

// NewPortalLink asks for a link that signs in to one account's portal.
type NewPortalLink struct {
	ExpiresIn *int64 `json:"expires_in,omitzero" doc:"Seconds until the link and its sign-ins end: an hour by default, 30 days at most."`
}

// PortalLink signs in whoever opens it, until it expires or the key that asked for it is revoked.
type PortalLink struct {
	URL       string `json:"url"`
	ExpiresAt Time   `json:"expires_at"`
}
