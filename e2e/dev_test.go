//go:build unix

package e2e

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestDevShowsVerifiedWebhooks(t *testing.T) {
	t.Parallel()
	// Taken by this test or by someone else, the default port is not free.
	if l, err := net.Listen("tcp", "127.0.0.1:8470"); err == nil {
		defer l.Close()
	}
	dev := start(t, "PATH=", "dev", "--once", "--file", writeFile(t, "abc.txt", "a b\nc\n"))
	if code := dev.wait(); code != 0 {
		t.Errorf("exit code %d", code)
	}
	dev.await(`(?s)/docs.*verified +job.queued.*verified +job.running.*verified +job.succeeded.*"bytes":6,"lines":2,"words":3`)
	if left := must(os.ReadDir(dev.dir))(t); len(left) > 0 {
		t.Errorf("dev left %v behind", left)
	}
}

func TestDevsCurlLinesWork(t *testing.T) {
	t.Parallel()
	need(t, "curl", "curl")
	dev := start(t, "dev", "--listen", "127.0.0.1:0", "--", "tr", "a-z", "A-Z")
	download := must(exec.Command("sh", "-c", dev.await(`(curl .*/output)\n`)).Output())(t)
	if !strings.HasPrefix(string(download), "A CUSTOMER") {
		t.Errorf("downloaded %q", download)
	}
	must(exec.Command("sh", "-c", dev.await(`(curl .*/v1/jobs)\n`)).Output())(t)
	dev.await(`(?s)Try next.*verified +job.succeeded`)
	portal := must(exec.Command("curl", "-sL", "-b", "", dev.await(`(http\S+/dashboard/enter\S+)\n`)).Output())(t)
	if !strings.Contains(string(portal), "job.succeeded") {
		t.Errorf("the portal link shows %s", portal)
	}
	dev.stop()
}

func TestDevRunsAgainOnKeptData(t *testing.T) {
	t.Parallel()
	need(t, "pdftotext", "poppler-utils")
	data := t.TempDir()
	for range 2 {
		dev := start(t, "dev", "--once", "--listen", "127.0.0.1:0", "--data", data, "--", "pdftotext", "{input}", "{output}")
		if code := dev.wait(); code != 0 || strings.Count(dev.text(), "verified  job.succeeded") != 1 {
			t.Errorf("exit code %d", code)
		}
	}
	if kept := must(os.ReadDir(data))(t); len(kept) == 0 {
		t.Error("--data is empty")
	}
}
