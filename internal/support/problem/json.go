package problem

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/wire"
)

// maxDepth keeps data readable once it is wrapped in an event, a list or a webhook's body.
const maxDepth = 500

// size is config.Size, which cannot be named here because config refuses with problems too.
type size interface {
	~int64
	fmt.Stringer
}

// CheckData refuses a customer's own JSON, already known to be valid, that is too large or too deep.
func CheckData[S size](field string, data []byte, limit S) error {
	if len(data) > int(limit) {
		return TooLarge(field, limit, "--max-data-size")
	}
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) <= maxDepth {
		return nil
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), wire.Options)
	for dec.StackDepth() <= maxDepth {
		if _, err := dec.ReadToken(); err != nil {
			return nil //nolint:nilerr // the end of the data
		}
	}
	return Invalid(field, "nested more than %d levels deep", maxDepth)
}
