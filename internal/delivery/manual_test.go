package delivery_test

import (
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
	"github.com/ringback-dev/ringback/wire"
)

func TestTheDeliveriesPageRunsAndItsSignatureIsTheRealOne(t *testing.T) {
	f := hooktest.Start(t)
	blocks := hooktest.ShellOf(t, "deliveries.md")
	f.Bash(blocks)
	w := f.Receiver.Wait(1)[0]
	secret := hooktest.Get[wire.Endpoint](f, "/v1/endpoints/"+f.Deliveries("")[0].Endpoint).Secret
	signature := f.Bash([]string{blocks[1], `signature "$ID" "$TIME" "$BODY"`},
		"SECRET="+secret, "ID="+hooktest.IDOf(w), "TIME="+w.Header.Get("Webhook-Timestamp"), "BODY="+string(w.Body))
	hooktest.Equal(t, "signature", strings.TrimSpace(signature), w.Header.Get("Webhook-Signature"))
}
