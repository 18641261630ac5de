//go:build unix

package e2e

import (
	"testing"

	"github.com/ringback-dev/ringback/wire"
)

func TestOpenAPIPassesRedoclyAndMakesATypeScriptClient(t *testing.T) {
	t.Parallel()
	need(t, "npm", "npm")
	need(t, "curl", "curl")
	s, dir := serve(t, "--", "tr", "a-z", "A-Z"), t.TempDir()
	for _, name := range []string{"package.json", "tsconfig.json", "submit.ts"} {
		put(t, dir, name, read(t, "../examples/typescript-client", name))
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
}
