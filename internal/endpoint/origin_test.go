package endpoint_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
)

func TestACustomersCallbacksHaveALimitOfOrigins(t *testing.T) {
	f := hooktest.Start(t)
	f.Acme.Submit(hooktest.Object(hooktest.Field("webhook_url", f.Receiver.URL)))
	f.Exec(`WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 9999)
		INSERT INTO ringback.deliveries (event, lane, salt, account, type, contract, url, status, due)
		SELECT 0, -i, 0, 'acme', 'a', 0, '', 'succeeded', -1 FROM n`)
	f.Exec("INSERT INTO ringback.streams (lane, type, account) SELECT lane, type, account FROM ringback.deliveries WHERE event = 0")
	late := func(port int) string {
		return hooktest.Object(hooktest.Field("webhook_url", fmt.Sprint("http://127.0.0.1:", port)), `"webhook_events":["job.succeeded"]`)
	}
	f.Acme.Submit(late(1))
	f.Acme.Do("POST /v1/jobs", late(2)).WantProblem(http.StatusTooManyRequests, "10000 origins")
	f.Acme.Submit(hooktest.Object(hooktest.Field("webhook_url", f.Receiver.URL+"/another/path")))
	f.Account("other", `{}`).Submit(late(2))
}
