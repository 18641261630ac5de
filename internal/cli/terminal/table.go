package terminal

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/wire"
)

// Table says how items of one type are listed.
type Table[T any] struct {
	// Headings are separated by spaces.
	Headings string
	Cells    func(T) []string
}

// Write aligns the items under their headings. An empty cell shows a dash, so that awk counts columns rightly.
func (t Table[T]) Write(w io.Writer, items []T) error {
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(aligned, strings.ReplaceAll(t.Headings, " ", "\t"))
	for _, item := range items {
		cells := t.Cells(item)
		for i, cell := range cells {
			cells[i] = cmp.Or(Plain(cell), "-")
		}
		fmt.Fprintln(aligned, strings.Join(cells, "\t"))
	}
	return aligned.Flush()
}

// WriteDetails shows each field of a value of package wire on a line, under its name in the API.
func WriteDetails[T any](w io.Writer, v T) error {
	object, err := json.Marshal(v, wire.Options)
	if err != nil {
		return err
	}
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	dec := jsontext.NewDecoder(bytes.NewReader(object), wire.Options)
	_, err = dec.ReadToken()
	for err == nil && dec.PeekKind() == '"' {
		var name, value jsontext.Value
		err = cmp.Or(json.UnmarshalDecode(dec, &name), json.UnmarshalDecode(dec, &value))
		if text, notText := jsontext.AppendUnquote(nil, value); notText == nil {
			value = text
		}
		for line := range strings.Lines(string(value)) {
			fmt.Fprintf(aligned, "%s\t%s\n", bytes.Trim(name, `"`), Plain(strings.TrimRight(line, "\r\n")))
			name = nil
		}
	}
	return cmp.Or(err, aligned.Flush())
}
