package cli

import (
	"bufio"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/wire"
)

//go:embed samples
var samples embed.FS

// sampleFile returns the path of the file to submit: the given one, or else a
// built-in one written to dir, which is a PDF if the command seems to want one.
func sampleFile(given string, command []string, dir string) (string, error) {
	if given != "" {
		if info, err := os.Stat(given); err != nil || info.IsDir() {
			return "", fmt.Errorf("--file: there is no file %s", given)
		}
		return filepath.Abs(given)
	}
	name := "sample.txt"
	if len(command) > 0 && (strings.Contains(filepath.Base(command[0]), "pdf") || slices.Contains(command, "{input}.pdf")) {
		name = "sample.pdf"
	}
	content, err := samples.ReadFile("samples/" + name)
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	return path, os.WriteFile(path, content, 0o600)
}

// fileFacts is the result of dev's built-in worker.
type fileFacts struct {
	SHA256 string `json:"sha256"`
	Bytes  int64  `json:"bytes"`
	Lines  int64  `json:"lines"`
	Words  int64  `json:"words"`
}

// countWords is dev's worker when it is given no command.
func countWords(ctx context.Context, t *client.Task) (wire.Success, error) {
	var facts fileFacts
	err := t.ReadInput(ctx, func(file io.Reader) (err error) {
		facts, err = measure(file)
		return err
	})
	if err != nil {
		return wire.Success{}, err
	}
	report := fmt.Sprintf("%d lines, %d words, %d bytes\nSHA-256 %s\n", facts.Lines, facts.Words, facts.Bytes, facts.SHA256)
	if err := t.PutOutput(ctx, "report.txt", strings.NewReader(report)); err != nil {
		return wire.Success{}, err
	}
	result, err := json.Marshal(facts)
	return wire.Success{Result: result}, err
}

func measure(file io.Reader) (fileFacts, error) {
	var facts fileFacts
	hash := sha256.New()
	text := bufio.NewReader(io.TeeReader(file, hash))
	for inWord := false; ; {
		r, size, err := text.ReadRune()
		if errors.Is(err, io.EOF) {
			facts.SHA256 = hex.EncodeToString(hash.Sum(nil))
			return facts, nil
		} else if err != nil {
			return facts, err
		}
		facts.Bytes += int64(size)
		if r == '\n' {
			facts.Lines++
		}
		if !inWord && !unicode.IsSpace(r) {
			facts.Words++
		}
		inWord = !unicode.IsSpace(r)
	}
}
