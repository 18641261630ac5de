package contract

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/ringback-dev/ringback/internal/support/textfile"
)

// parseTOML reads a document twice: the decoder finds every mistake but keeps
// no order, and the parser keeps the order but lets a key be set twice.
func parseTOML(text []byte) (*node, error) {
	// A multi-line string would otherwise keep the line ends it was saved with.
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	if err := toml.Unmarshal(text, new(map[string]any)); err != nil {
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := at.Position()
			return nil, fmt.Errorf("line %d, column %d: %s", line, column, textfile.TOMLCause(at, text))
		}
		return nil, errors.New(strings.TrimPrefix(err.Error(), "toml: "))
	}

	root := new(node)
	table := root
	path := ""
	var parser unstable.Parser
	parser.Reset(text)
	for parser.NextExpression() {
		e := parser.Expression()
		switch e.Kind {
		case unstable.Table:
			table, path = root.descend("", e)
		case unstable.ArrayTable:
			var list *node
			list, path = root.descend("", e)
			table = new(node)
			list.kind = kindList
			list.members = append(list.members, member{value: table})
		case unstable.KeyValue:
			if err := table.setKey(path, e); err != nil {
				return nil, err
			}
		}
	}
	return root, parser.Error()
}

// descend returns the node under e's dotted key, made if need be, and its path.
func (n *node) descend(path string, e *unstable.Node) (*node, string) {
	keys := e.Key()
	for keys.Next() {
		if n.kind == kindList && len(n.members) > 0 {
			n = n.members[len(n.members)-1].value // [a.b] after [[a]] means the last a
		}
		key := string(keys.Node().Data)
		if n.index(key) < 0 {
			n.members = append(n.members, member{key, new(node)})
		}
		n = n.members[n.index(key)].value
		path = join(path, key)
	}
	return n, path
}

func (n *node) setKey(path string, e *unstable.Node) error {
	n, path = n.descend(path, e)
	return n.set(path, e.Value())
}

func (n *node) set(path string, v *unstable.Node) error {
	text := string(v.Data)
	switch v.Kind {
	case unstable.String:
		n.kind = kindText
		n.text = text
	case unstable.Bool:
		n.kind = kindBool
		n.text = text
	case unstable.Integer:
		i, err := strconv.ParseInt(text, 0, 64)
		if err != nil {
			return fmt.Errorf("%s: %s is not a 64-bit integer", path, text)
		}
		n.kind = kindNumber
		n.text = strconv.FormatInt(i, 10)
	case unstable.Float:
		f, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsInf(f, 0) || math.IsNaN(f) {
			return fmt.Errorf("%s: JSON has no number %s", path, text)
		}
		n.kind = kindNumber
		n.text = strconv.FormatFloat(f, 'f', -1, 64)
	case unstable.Array:
		n.kind = kindList
		items := v.Children()
		for items.Next() {
			item := new(node)
			if err := item.set(path, items.Node()); err != nil {
				return err
			}
			n.members = append(n.members, member{value: item})
		}
	case unstable.InlineTable:
		pairs := v.Children()
		for pairs.Next() {
			if err := n.setKey(path, pairs.Node()); err != nil {
				return err
			}
		}
	default:
		return fmt.Errorf("%s: JSON has no dates or times; put quotes around %s", path, text)
	}
	return nil
}
