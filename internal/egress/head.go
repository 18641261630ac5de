package egress

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
)

// usedHeaders are all that frame an answer or that an attempt looks at.
var usedHeaders = []string{"connection", "content-length", "location", "retry-after", "transfer-encoding"}

// maxUsedHeadBytes is far more than they take in an honest answer.
const maxUsedHeadBytes = 4 << 10

// readHead skips interim answers, such as 100 and 103. They count against the connection's
// allowance, so they cannot go on for ever. It also returns the reader that the body comes through.
func readHead(conn *conn) (*http.Response, *bufio.Reader, error) {
	for {
		reader := withShortHead(conn.reader)
		resp, err := http.ReadResponse(reader, nil)
		switch {
		case err != nil && errors.Is(conn.readErr, errReadLimit):
			return nil, nil, failf("the answer's headers are over %d KiB", maxHeadBytes>>10)
		case err != nil && conn.readErr != nil:
			return nil, nil, conn.readErr
		case err != nil:
			return nil, nil, failf("the answer is not HTTP: %s", quote(err.Error()))
		case resp.StatusCode < 100:
			return nil, nil, failf("the answer is not HTTP: its status is %03d", resp.StatusCode)
		case resp.StatusCode >= 200, resp.StatusCode == http.StatusSwitchingProtocols:
			return resp, reader, nil
		}
	}
}

// withShortHead returns a reader of the same answer without the headers that are not used, unless its head has arrived whole.
// Parsed, thousands of short headers take a megabyte, which a receiver that never ends them would cost each request.
func withShortHead(r *bufio.Reader) *bufio.Reader {
	arrived, _ := r.Peek(r.Buffered()) // that much is there
	if bytes.Contains(arrived, []byte("\r\n\r\n")) {
		return r
	}
	var head []byte
	for {
		line, err := readLineStart(r)
		if err != nil {
			break // the connection keeps the error, and the parser meets it next
		}
		isStatus := len(head) == 0
		isEnd := len(bytes.TrimSpace(line)) == 0
		if isStatus || isEnd || isUsed(line) && len(head) < maxUsedHeadBytes {
			head = append(head, line...)
		}
		if isEnd || isStatus && !bytes.HasPrefix(line, []byte("HTTP/")) {
			break
		}
	}
	return bufio.NewReaderSize(io.MultiReader(bytes.NewReader(head), r), readBufferBytes)
}

// readLineStart reads a line, and returns as much of it as the reader's buffer holds, with a line end.
func readLineStart(r *bufio.Reader) ([]byte, error) {
	line, err := r.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, err
	}
	start := slices.Concat(bytes.TrimSuffix(line, []byte("\r")), []byte("\r\n"))
	for errors.Is(err, bufio.ErrBufferFull) {
		_, err = r.ReadSlice('\n')
	}
	return start, err
}

func isUsed(line []byte) bool {
	name, _, _ := bytes.Cut(line, []byte(":"))
	return slices.ContainsFunc(usedHeaders, func(used string) bool { return bytes.EqualFold(name, []byte(used)) })
}
