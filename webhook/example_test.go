package webhook_test

import (
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/ringback-dev/ringback/webhook"
)

func Example() {
	secret, body := webhook.NewSecret(), []byte(`{"type":"job.succeeded"}`)

	signer, err := webhook.NewStandardSigner(secret)
	if err != nil {
		log.Fatal(err)
	}
	header := http.Header{}
	signer.Sign(header, "event-1", time.Now(), body)

	verifier, err := webhook.NewStandard(secret)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(verifier.Verify(header, body))
	fmt.Println(verifier.Verify(header, append(body, '\n')))
	// Output:
	// <nil>
	// webhook: no signature matches; check the secret, and that the body is unchanged
}
