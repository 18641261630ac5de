package event

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// Alert tells the operator of something, by an event of the operator's own
// account. What befalls that account raises none, so alerts cannot loop.
func (s *Service) Alert(tx *store.Tx, eventType string, alert wire.Alert) error {
	if alert.Account == wire.OperatorAccount {
		return nil
	}
	operator, err := account.Lock(tx, wire.OperatorAccount)
	if err != nil || operator.Disabled {
		return err
	}
	// An alert quotes what a customer's server has said, and must be sent whatever that holds.
	data, err := json.Marshal(alert, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = s.Emit(tx, &operator, &Draft{Type: eventType, Data: data})
	}
	return err
}
