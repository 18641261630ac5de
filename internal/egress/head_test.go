package egress

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestThousandsOfHeadersAreDroppedAsTheyCome(t *testing.T) {
	var answer strings.Builder
	answer.WriteString("HTTP/1.1 429 Too Many Requests\r\n")
	for i := range 6000 {
		fmt.Fprintf(&answer, "h%d:v\r\n", i)
	}
	answer.WriteString("Set-Cookie: " + strings.Repeat("c", 3000) + "\r\nretry-after: 7\r\nContent-Length: 4\r\n\r\nbody")
	resp, err := http.ReadResponse(withShortHead(bufio.NewReaderSize(strings.NewReader(answer.String()), readBufferBytes)), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	defer resp.Body.Close()
	body := string(must(io.ReadAll(resp.Body)))
	if resp.StatusCode != http.StatusTooManyRequests || len(resp.Header) != 2 || resp.Header.Get("Retry-After") != "7" || body != "body" {
		t.Errorf("read %d with %d headers and the body %q", resp.StatusCode, len(resp.Header), body)
	}
}
