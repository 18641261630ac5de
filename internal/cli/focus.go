package cli

import (
	"reflect"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/ringback-dev/ringback/internal/headroom"
)

// focus spares the named command what the others need, which would be a third of a short call's time.
func focus(name string) kong.Option {
	all := reflect.TypeFor[commands]()
	var others []string
	for command := range all.Fields() {
		_, tool := command.Tag.Lookup("tool")
		if strings.ToLower(command.Name) != name {
			others = append(others, command.Name)
		} else if !tool {
			headroom.GiveUp()
		}
	}
	if len(others) == all.NumField() {
		return kong.IgnoreFields()
	}
	return kong.IgnoreFields(`^commands\.(` + strings.Join(others, "|") + `)$`)
}
