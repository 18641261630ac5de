package egress

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// Header is one request header. Its name is sent in the case given.
type Header struct{ Name, Value string }

// CheckHeader reports why a header cannot be added to a webhook, if it cannot.
// The error never repeats the value, which may be a secret.
func CheckHeader(name, value string) error {
	if name == "" {
		return errors.New("a header's name is empty")
	}
	if !httpguts.ValidHeaderFieldName(name) {
		return fmt.Errorf("%q is not a header name; use letters, digits and hyphens", name)
	}
	switch strings.ToLower(name) {
	case "host", "content-length", "content-type", "content-encoding", "transfer-encoding", "connection",
		"keep-alive", "proxy-connection", "proxy-authorization", "te", "trailer", "upgrade", "expect":
		return fmt.Errorf("%s describes the request or its connection, so only Ringback may set it", name)
	}
	if !httpguts.ValidHeaderFieldValue(value) {
		return fmt.Errorf("the value of %s holds a line break or another control character", name)
	}
	return nil
}
