package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/wire"
)

const (
	boundary = "------------------------d74496d66958873e"
	formTail = "\r\n--" + boundary + "--\r\n"
)

func formHead(field string) []byte {
	return fmt.Appendf(nil, "--%s\r\nContent-Disposition: form-data; name=%q; filename=\"a.pdf\"\r\n\r\n", boundary, field)
}

func formRequest(route string) request {
	return request{route + "?account=a0", adminKey, "Content-Type: multipart/form-data; boundary=" + boundary + "\r\n"}
}

func (b *bench) smallFiles() {
	n := scaled(3000)
	path := filepath.Join(b.dir, "small")
	check(os.WriteFile(path, prose(4<<10), 0o600))
	xargs := func() result {
		cmd := exec.Command("xargs", "-P", strconv.Itoa(runtime.NumCPU()), "-n", "1", "cat")
		cmd.Stdin = strings.NewReader(strings.Repeat(path+"\n", n))
		return result{perSecond: float64(n) / timed(func() { command(cmd) }).Seconds()}
	}
	for _, u := range []upload{
		{"native", "POST /v1/jobs", "file", 4},
		{"Accessful", "POST /api/v1/upload-service/pdf/upload", "files", 4},
		{"Extract", "POST /v1/analyses", "file", 4},
		{"native", "POST /v1/jobs", "file", 64},
	} {
		compare(xargs, func() result { return b.throughCat(u, n) }).row(fmt.Sprintf("%d KiB files through cat, %s, of xargs", u.kib, u.name), 0.4)
	}
}

type upload struct {
	name, route, field string
	kib                int
}

func (b *bench) throughCat(u upload, n int) result {
	s := b.start("--", "cat")
	defer s.close()
	s.addAccounts("a", 1)
	defer s.profile(fmt.Sprint("cat-", u.name, u.kib), profileSeconds)()
	text := prose(u.kib << 10)
	took := timed(func() {
		parallel(s, 32, n, func() func(*conn, int) error {
			return func(c *conn, i int) error {
				// No two are alike, or Accessful would take them for duplicates.
				_, err := c.do(formRequest(u.route), slices.Concat(formHead(u.field), fmt.Appendf(nil, "%%PDF-%d", i), text, []byte(formTail)))
				return err
			}
		})
		awaitSucceeded(s, n)
	})
	return result{perSecond: float64(n) / took.Seconds(), cpu: s.cpu() / time.Duration(n), memory: s.memory("VmHWM")}
}

func (b *bench) largeFile() {
	original := filepath.Join(b.dir, "large")
	copied := filepath.Join(b.dir, "copy")
	size := saveLarge(original)
	defer os.Remove(original)
	defer os.Remove(copied)
	// Each is the median of five. The last copy is removed before the next, since
	// a virtual machine fills memory that it has used before much faster than new.
	removeCopy := func() { check(os.RemoveAll(copied)) }
	median := func(remove, f func()) time.Duration {
		var all []time.Duration
		for range 5 {
			remove()
			command(exec.Command("sync"))
			all = append(all, timed(f))
		}
		return quantile(all, 0.5)
	}
	cp := median(removeCopy, func() {
		command(exec.Command("cp", "--reflink=never", original, copied))
		command(exec.Command("sync", copied))
	})
	speed := func(d time.Duration) string { return mib(float64(size>>20)/d.Seconds()) + "/s" }
	note("A synced cp of 200 MiB", "", speed(cp))

	s := b.start()
	defer s.close()
	s.addAccounts("a", 1)
	c := must(dial(s.addr))
	defer c.Close()
	defer s.profile("file", profileSeconds)()
	before := s.memory("VmRSS")
	var uploaded string
	removeJob := func() {
		if uploaded != "" {
			check(s.api.DeleteJob(ctx, uploaded))
		}
	}
	send := func(req request, head []byte, tail string) []byte {
		f := must(os.Open(original))
		defer f.Close()
		must(c.Write(append(req.appendHead(nil, len(head)+int(size)+len(tail)), head...)))
		must(io.Copy(c.Conn, f))
		must(io.WriteString(c, tail))
		return must(c.result(req))
	}
	upload := func(headers string) time.Duration {
		return median(removeJob, func() {
			req := formRequest("POST /v1/jobs")
			req.headers += strings.ReplaceAll(headers, "RANDOM", rand.Text())
			uploaded = string(between(send(req, formHead("file"), formTail), `"id":"`, '"'))
		})
	}
	plain := upload("")
	hashed := upload("Idempotency-Key: RANDOM\r\n")
	resumable := median(removeJob, func() {
		headers := fmt.Sprintf("Tus-Resumable: 1.0.0\r\nUpload-Length: %d\r\nContent-Type: application/offset+octet-stream\r\n", size)
		send(request{"POST /v1/uploads?account=a0", adminKey, headers}, nil, "")
		location := string(between(c.answer.head, "\nLocation: ", '\r'))
		uploaded = must(s.api.Submit(ctx, wire.NewJob{Account: "a0", Uploads: []string{location}})).ID
	})
	row("A 200 MiB upload, of that cp", ratio(cp, plain), atLeast(0.5, percent), speed(plain))
	row("  with an Idempotency-Key, which hashes it", ratio(cp, hashed), atLeast(0.5, percent), speed(hashed))
	row("  resumable, with its submit", ratio(cp, resumable), atLeast(0.5, percent), speed(resumable))
	row("  memory that it adds", s.memory("VmHWM")-before, atMost(20, mib), "")

	// The job's input comes back as its output.
	claim := must(s.api.Claim(ctx, "default", 1, 0))[0]
	input := must(s.api.Input(ctx, claim.Lease))
	defer input.Close()
	check(s.api.PutOutput(ctx, claim.Lease, ".pdf", input))
	job := must(s.api.Succeed(ctx, claim.Lease, wire.Success{}))
	download := median(removeCopy, func() {
		must(c.Write(jsonRequest("GET "+job.OutputURL).appendHead(nil, 0)))
		check(c.answer.readHead(c.reader))
		save(copied, io.LimitReader(c.reader, int64(c.answer.length())))
	})
	if !bytes.Equal(must(os.ReadFile(original)), must(os.ReadFile(copied))) {
		failf("the download differs from the upload")
	}
	row("A 200 MiB download, synced, of that cp", ratio(cp, download), atLeast(0.5, percent), speed(download))
}

// saveLarge writes 200 MiB of random bytes, or less at a smaller scale, and returns their number.
func saveLarge(path string) int64 {
	size := int64(min(scaled(200), 200)) << 20
	save(path, io.LimitReader(rand.Reader, size))
	return size
}

func save(path string, r io.Reader) {
	f := must(os.Create(path))
	defer f.Close()
	must(io.CopyBuffer(struct{ io.Writer }{f}, r, make([]byte, 1<<20)))
	check(f.Sync())
}
