package egress

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

// BenchmarkPost compares Post with the standard client, for 1 KiB bodies from
// 32 senders per core. The receiver runs in the same process, so its cost is
// in both figures.
func BenchmarkPost(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, "ok")
	}))
	defer server.Close()
	r := &Request{URL: must(Parse(server.URL, false)), Body: make([]byte, 1024)}

	guarded := must(New(Options{AllowNetworks: prefixes("127.0.0.1/32")}))
	defer guarded.Close()
	standard := &http.Client{Timeout: defaultAnswerTimeout, Transport: &http.Transport{MaxIdleConnsPerHost: 256}}
	defer standard.CloseIdleConnections()

	run := func(name string, post func() (status int)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetParallelism(32)
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if status := post(); status != http.StatusOK {
						b.Errorf("status %d", status)
					}
				}
			})
		})
	}
	run("egress", func() int { return guarded.Post(r).Status })
	run("net-http", func() int {
		resp, err := standard.Do(must(http.NewRequestWithContext(b.Context(), http.MethodPost, server.URL, bytes.NewReader(r.Body))))
		if err != nil {
			return 0
		}
		_, _ = io.Copy(io.Discard, resp.Body)
		_ = resp.Body.Close()
		return resp.StatusCode
	})
}
