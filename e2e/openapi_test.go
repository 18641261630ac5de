//go:build unix

package e2e

import (
	"path/filepath"
	"regexp"
	"testing"

	"github.com/ringback-dev/ringback/wire"
)

// typedUse compiles only if the generated client knows each queue's options and the webhooks' bodies.
const typedUse = `import createClient from "openapi-fetch";
import type { paths, webhooks } from "./api.js";
const api = createClient<paths>();
api.POST("/v1/jobs", { body: { queue: "pages", input: { dpi: 150, format: "jpeg" } } });
api.POST("/v1/jobs", { body: { queue: "crop", input: { box: { left: 1, inner: { left: 2 } } } } });
// @ts-expect-error
api.POST("/v1/jobs", { body: { queue: "pages", input: { format: "gif" } } });
// @ts-expect-error
api.POST("/v1/jobs", { body: { queue: "crop", input: { box: { left: 1, inner: { left: "2" } } } } });
// @ts-expect-error
api.POST("/v1/jobs", { body: { queue: "unknown" } });
type Body<Name extends keyof webhooks> = webhooks[Name]["post"]["requestBody"]["content"]["application/json"];
export const total = (body: Body<"invoice.paid">): number => body.data.total;
export const job = (body: Body<"job.succeeded">): string => body.data.id;
`

const cropSchema = `{"$schema":"https://json-schema.org/draft/2020-12/schema","$id":"https://example.com/crop","type":"object","own-keyword":1,
	"properties":{"box":{"$ref":"#/$defs/box"}},
	"$defs":{"unused":{},"box":{"type":"object","required":["left"],"properties":{"left":{"type":"number"},"inner":{"$ref":"#/$defs/box"}}}}}`

func TestOpenAPIPassesRedoclyAndMakesATypeScriptClient(t *testing.T) {
	t.Parallel()
	need(t, "npm", "npm")
	need(t, "curl", "curl")
	s, dir := serve(t, "--", "tr", "a-z", "A-Z"), t.TempDir()
	for _, name := range []string{"package.json", "tsconfig.json", "submit.ts"} {
		put(t, dir, name, read(t, "testdata/openapi-client", name))
	}
	put(t, dir, "in.txt", "ring me back")
	env := []string{
		"RINGBACK_URL=" + s.admin.URL(), "RINGBACK_KEY=" + must(s.admin.CreateKey(deadline(t), wire.NewKey{Account: account}))(t).Key,
		"REDOCLY_TELEMETRY=off", "REDOCLY_SUPPRESS_UPDATE_NOTICE=true", "npm_config_update_notifier=false",
	}
	shell(t, dir, `curl -fsS --noproxy '*' -O $RINGBACK_URL/openapi.json
		npm install --include=dev --prefer-offline --ignore-scripts --no-audit --no-fund`, env...)

	wantAll(t, shell(t, dir, "npm run lint 2>&1", env...), "Your API description is valid")
	shell(t, dir, "npm run build", env...)
	if out := shell(t, dir, "node out/submit.js in.txt", env...); out != "RING ME BACK" {
		t.Errorf("the client printed %q", out)
	}

	// The same tools take a customer's own document, with the queues of the document service.
	service := t.TempDir()
	shell(t, service, "cp "+inCheckout(t, "examples/document-service")+"/*.json .")
	put(t, service, "crop.json", cropSchema)
	workers := regexp.MustCompile(`(?m)^(command|url|errors|network|workers) = .*$`)
	queues := workers.ReplaceAllString(read(t, "../examples/document-service/ringback.toml"), "")
	put(t, service, "ringback.toml", queues+"[queues.crop]\nschema = 'crop.json'\n[queues.chain]\nsteps = ['pages', 'crop']\n")
	s = serve(t, "--config", filepath.Join(service, "ringback.toml"))
	invoice := wire.EventTypeChange{
		Schema:  []byte(`{"type":"object","required":["total"],"properties":{"total":{"$ref":"#/$defs/sum"}},"$defs":{"sum":{"type":"number"}}}`),
		Example: []byte(`{"total":5,"note":"unlisted"}`),
	}
	must(s.admin.PutEventType(deadline(t), "invoice.paid", invoice))(t)
	put(t, dir, "submit.ts", typedUse)
	env = append(env, "RINGBACK_URL="+s.admin.URL(), "RINGBACK_KEY="+must(s.admin.CreateKey(deadline(t), wire.NewKey{Account: account}))(t).Key)
	shell(t, dir, `curl -fsS --noproxy '*' -O $RINGBACK_URL/openapi.json -H "Authorization: Bearer $RINGBACK_KEY"`, env...)
	wantAll(t, shell(t, dir, "npm run lint 2>&1", env...), "Your API description is valid")
	shell(t, dir, "npm run build", env...)
}
