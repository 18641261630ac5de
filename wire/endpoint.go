package wire

// Masked stands for a secret value in an answer. Sent back, it keeps the stored value.
const Masked = "********"

// Endpoint is an account's stored webhook URL.
type Endpoint struct {
	ID                string             `json:"id"`
	Account           string             `json:"account"`
	URL               string             `json:"url" doc:"A password in it is masked."`
	Description       string             `json:"description,omitempty"`
	Types             []string           `json:"types,omitempty"`
	Filter            string             `json:"filter,omitempty"`
	Contract          string             `json:"contract,omitempty"`
	Secret            string             `json:"secret,omitempty" doc:"The secret that really signs: under some contracts, the account's. Lists leave it out."`
	PublicKey         string             `json:"public_key,omitempty"`
	Headers           map[string]string  `json:"headers,omitempty" doc:"The values are masked."`
	OAuth2            *OAuth2            `json:"oauth2,omitzero"`
	ClientCertificate *ClientCertificate `json:"client_certificate,omitzero"`
	RateLimit         float64            `json:"rate_limit,omitzero"`
	Ordered           bool               `json:"ordered"`
	Paused            bool               `json:"paused"`
	Disabled          bool               `json:"disabled"`
	DisabledReason    string             `json:"disabled_reason,omitempty"`
	FailingSince      Time               `json:"failing_since,omitzero" doc:"Every attempt since then has failed."`
	CreatedAt         Time               `json:"created_at"`
}

// EndpointChange holds the settings of an endpoint that are to change.
type EndpointChange struct {
	URL               Field[string]             `json:"url,omitzero" doc:"Required for a new endpoint. A user and password in it become Basic authentication."`
	Description       Field[string]             `json:"description,omitzero"`
	Types             Field[[]string]           `json:"types,omitzero" doc:"Event types to send, in which * matches any text; all by default."`
	Filter            Field[string]             `json:"filter,omitzero" doc:"A CEL expression over data, event_type and subject."`
	Contract          Field[string]             `json:"contract,omitzero" doc:"The webhook format; by default each event's own."`
	Secret            Field[string]             `json:"secret,omitzero" doc:"The signing secret, replaced at once. Made for you by default."`
	Headers           Field[map[string]string]  `json:"headers,omitzero"`
	OAuth2            Field[*OAuth2]            `json:"oauth2,omitzero"`
	ClientCertificate Field[*ClientCertificate] `json:"client_certificate,omitzero"`
	RateLimit         Field[float64]            `json:"rate_limit,omitzero" doc:"Attempts per second, at most."`
	Ordered           Field[bool]               `json:"ordered,omitzero" doc:"Each delivery waits until the one before has ended."`
	Paused            Field[bool]               `json:"paused,omitzero" doc:"Deliveries are made, and wait."`
	Disabled          Field[bool]               `json:"disabled,omitzero" doc:"Events are skipped; recover sends them later."`
}

// NewEndpoint adds an endpoint.
type NewEndpoint struct {
	Account   string `json:"account,omitempty" doc:"Required with an admin key."`
	Algorithm string `json:"algorithm,omitempty" enum:"hmac,ed25519" doc:"The kind of secret to make; hmac by default."`
	EndpointChange
}

// OAuth2 gets an endpoint's bearer token by the client credentials grant.
type OAuth2 struct {
	TokenURL     string   `json:"token_url"`
	ClientID     string   `json:"client_id"`
	ClientSecret string   `json:"client_secret" doc:"Masked in answers."`
	Scopes       []string `json:"scopes,omitempty"`
	Audience     string   `json:"audience,omitempty"`
}

// ClientCertificate is shown to an endpoint that asks for one.
type ClientCertificate struct {
	Certificate string `json:"certificate" doc:"PEM, with any intermediates."`
	Key         string `json:"key" doc:"PEM. Masked in answers."`
}

// TestEvent chooses the event that tests an endpoint.
type TestEvent struct {
	Type string `json:"type,omitempty" doc:"A type from the catalogue, whose example is sent; endpoint.test by default."`
}

// Recovery sends an endpoint what it missed.
type Recovery struct {
	Span
	DryRun bool `json:"dry_run,omitzero" doc:"Only count."`
}

// State is the one word that says most about an endpoint: disabled, paused, failing or active.
func (e Endpoint) State() string {
	switch {
	case e.Disabled:
		return "disabled"
	case e.Paused:
		return "paused"
	case !e.FailingSince.IsZero():
		return "failing"
	}
	return "active"
}
