//go:build unix

package e2e

import (
	"runtime"
	"strings"
	"testing"
)

// isolated keeps dev from any port that is in use, and the installed binary from any other on the PATH.
const isolated = "env -i RINGBACK_LISTEN=127.0.0.1:0 "

func TestInstalledFromARelease(t *testing.T) {
	t.Parallel()
	need(t, "dpkg-deb", "dpkg")
	dist, target := t.TempDir(), runtime.GOOS+"/"+runtime.GOARCH
	shell(t, dist, inCheckout(t, "scripts/release")+" "+target+"; sha256sum --check SHA256SUMS", "DIST=.", "VERSION=v1.2.3-rc1")
	works := func(t *testing.T, dir, program string) {
		t.Helper()
		wantAll(t, shell(t, dir, program+" version; go version -m "+program+"; "+isolated+program+" dev --once"),
			"ringback v1.2.3-rc1 ", "CGO_ENABLED=0", "verified  job.succeeded")
	}

	t.Run("archive", func(t *testing.T) {
		dir := t.TempDir()
		shell(t, dir, "tar -xzf "+dist+"/*.tar.gz --strip-components 1; test -f LICENSE -a -f docs/cli.md -a -f sdk/python/pyproject.toml -a -x examples/ocr/ocr.sh")
		works(t, dir, "./ringback")
	})

	root := t.TempDir()
	t.Run("deb", func(t *testing.T) {
		wantAll(t, shell(t, root, `mkdir -p var/lib/dpkg; PATH=$PATH:/usr/sbin:/sbin
			dpkg --root=$PWD --log=/dev/null --force-not-root --install `+dist+`/*.deb; dpkg --root=$PWD --status ringback`),
			"install ok installed", "Version: 1.2.3~rc1", "Conffiles:\n /etc/ringback/ringback.toml")
		works(t, root, "usr/bin/ringback")
	})

	t.Run("systemd unit", func(t *testing.T) {
		need(t, "systemd-analyze", "systemd")
		unit := strings.NewReplacer("=/usr/bin/", "="+root+"/usr/bin/", " /etc/", " "+root+"/etc/").Replace(read(t, root, "lib/systemd/system/ringback.service"))
		put(t, root, "ringback.service", unit)
		// It only warns of a key that it does not know.
		if out := shell(t, root, "systemd-analyze verify --man=no --recursive-errors=no ./ringback.service 2>&1"); strings.Contains(out, "ringback") {
			t.Error(out)
		}
		// By default systemd gives up after five starts, which a database that is late at boot uses in a second.
		wantAll(t, unit, "\nStartLimitIntervalSec=0\n", "\nRestartSec=2\n")
		_, command, _ := strings.Cut(unit, "ExecStart=")
		command, _, _ = strings.Cut(command, "\n")
		service := startProgram(t, root, "sh", "RINGBACK_LISTEN=127.0.0.1:0", "RINGBACK_DATA=var/lib/ringback", "-c", "exec "+command)
		wantAll(t, shell(t, root, "ringback jobs queues --key $(cat var/lib/ringback/admin.key) --url "+service.await(anyURL)), "default")
		service.stop()
	})
}

func TestInstalledFromAClone(t *testing.T) {
	t.Parallel()
	need(t, "git", "git")
	dir := t.TempDir()
	// The origin has the files as they are now, committed or not.
	shell(t, dir, `git init -q --bare origin.git
		export GIT_DIR=$PWD/origin.git GIT_WORK_TREE=`+inCheckout(t, ".")+`
		git -C $GIT_WORK_TREE add --all
		git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -q --no-verify -m "All files"`)
	shell(t, dir, "git clone -q file://$PWD/origin.git clone")

	var script string
	for line := range strings.Lines(codeBlocks(read(t, "../README.md"), "sh")[0]) {
		if strings.HasPrefix(line, "go run") || strings.HasPrefix(line, "go install") { // the other line runs these tests
			script += line
		}
	}
	// These flags share the compiled packages with the release's.
	wantAll(t, shell(t, dir+"/clone", script, "GOBIN="+dir+"/bin", "GOFLAGS=-trimpath", "CGO_ENABLED=0", "RINGBACK_ONCE=true", "RINGBACK_LISTEN=127.0.0.1:0"), "verified  job.succeeded")
	wantAll(t, shell(t, dir, "rm -rf clone; bin/ringback version; "+isolated+"bin/ringback dev --once"), "ringback v0.0.0-", "verified  job.succeeded")
}
