package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

func (b *bench) python() {
	small := filepath.Join(b.dir, "small.pdf")
	check(os.WriteFile(small, prose(4<<10), 0o600))
	n := scaled(2000)
	submitting := func(how string) func() result {
		return func() result {
			s := b.start()
			defer s.close()
			s.addAccounts("a", 1)
			cpu := s.cpu()
			took := s.python(how, small, strconv.Itoa(n))
			if queued := must(s.api.Queue(ctx, "default")).Queued; queued != int64(n) {
				failf("%d jobs of %d are queued", queued, n)
			}
			return result{perSecond: float64(n) / took, cpu: (s.cpu() - cpu) / time.Duration(n), memory: s.memory("VmHWM")}
		}
	}
	compare(submitting("httpx"), submitting("library")).row("Python: submits of 4 KiB files, of bare httpx", 0.5)

	large := filepath.Join(b.dir, "large")
	saveLarge(large)
	defer os.Remove(large)
	s := b.start("--", "cat")
	defer s.close()
	s.addAccounts("a", 1)
	row("  memory that 200 MiB up and down adds", s.python("memory", small, large), atMost(20, mib), "")
}

// python runs python.py with the checkout's library, and returns the figure that it prints.
func (s *server) python(args ...string) float64 {
	cmd := exec.Command(inCheckout("scripts/python"), append([]string{inCheckout("bench/python.py")}, args...)...)
	cmd.Env = append(os.Environ(), "PYTHONPATH="+inCheckout("sdk/python/src"), "RINGBACK_URL="+s.api.URL(), "RINGBACK_KEY="+adminKey, "no_proxy=*")
	return must(strconv.ParseFloat(printedBy(cmd), 64))
}
