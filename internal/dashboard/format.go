package dashboard

import (
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/ringback-dev/ringback/internal/config"
)

func count(n int64) string { return humanize.Comma(n) }

func size(bytes int64) string { return config.Size(bytes).String() }

func plural(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return count(n) + " " + many
}

// percent never rounds some failures down to none.
func percent(share float64) string {
	if share > 0 && share < 0.001 {
		return "<0.1%"
	}
	return humanize.FtoaWithDigits(100*share, 1) + "%"
}

func duration(d time.Duration) string {
	units := []struct {
		size time.Duration
		name string
	}{{time.Hour, "h"}, {time.Minute, "min"}, {time.Second, "s"}}
	for _, u := range units {
		if d >= u.size {
			return humanize.FtoaWithDigits(float64(d)/float64(u.size), 1) + " " + u.name
		}
	}
	if d < 10*time.Millisecond {
		return humanize.FtoaWithDigits(d.Seconds()*1000, 1) + " ms"
	}
	return fmt.Sprint(d.Milliseconds(), " ms")
}

func millis(n int64) string {
	if n == 0 {
		return "<1 ms"
	}
	return duration(time.Duration(n) * time.Millisecond)
}

func seconds(n float64) string { return duration(time.Duration(n * float64(time.Second))) }

// wait is empty for no wait.
func wait(seconds int64) string {
	if seconds == 0 {
		return ""
	}
	return duration(time.Duration(seconds) * time.Second)
}

func outOf100(n float64) string { return percent(n / 100) }

// short returns the end of an id, since ids of the same hour begin alike.
func short(id string) string { return id[max(len(id)-8, 0):] }

// label turns a name such as quota_pending into words.
func label(name any) string { return capital(strings.ReplaceAll(fmt.Sprint(name), "_", " ")) }

// sentence dresses a service's message for a page. One that opens with a name or an address keeps its case.
func sentence(text string) string {
	if first, _, _ := strings.Cut(text, " "); !strings.ContainsAny(first, "._:/") {
		text = capital(text)
	}
	return strings.TrimSuffix(text, ".") + "."
}

func capital(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

func statusLine(code int64) string {
	return strings.TrimSpace(fmt.Sprint(code, " ", http.StatusText(int(code))))
}
