package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/ringback-dev/ringback/wire"
)

func (b *bench) typeScript() {
	library := b.buildTypeScript()
	defer os.RemoveAll(library)
	// Each figure has a new server and a new Node, so that none inherits another's queue or heap.
	measure := func(serverArgs []string, args ...string) float64 {
		s := b.start(serverArgs...)
		defer s.close()
		s.addAccounts("a", 1)
		key := must(s.api.CreateKey(ctx, wire.NewKey{Account: "a0"})).Key
		cmd := exec.Command("node", append([]string{filepath.Join(library, "scripts", "measure.js")}, args...)...)
		cmd.Env = append(os.Environ(), "RINGBACK_URL=http://"+s.addr, "RINGBACK_KEY="+key)
		return must(strconv.ParseFloat(printedBy(cmd), 64))
	}

	submits := func(client string) func() result {
		return func() result { return result{perSecond: measure(nil, client, strconv.Itoa(scaled(5000)))} }
	}
	c := compare(submits("fetch"), submits("library"))
	row("4 KiB submits from TypeScript, of bare fetch", c.ratio(), atLeast(0.5, percent),
		fmt.Sprintf("%s; against %s; rounds %s to %s", rate(c.perSecond), rate(c.yardstick.perSecond), percent(c.least), percent(c.most)))

	original := filepath.Join(library, "large")
	copied := filepath.Join(library, "copy")
	size := saveLarge(original)
	added := measure([]string{"--", "cat"}, "memory", original, copied)
	command(exec.Command("cmp", original, copied))
	row(fmt.Sprintf("  memory that %d MiB up and down adds", size>>20), added, atMost(64, mib), "")
}

// buildTypeScript builds a copy of sdk/typescript, and returns its folder.
func (b *bench) buildTypeScript() string {
	dir := must(os.MkdirTemp(b.dir, "typescript-"))
	build := exec.Command("sh", "-ec", `cp -R "$0"/*.json "$0/src" "$0/scripts" .
		npm ci --include=dev --prefer-offline --ignore-scripts --no-audit --no-fund
		npm run prepare`, inCheckout("sdk/typescript"))
	build.Dir = dir
	command(build)
	return dir
}
