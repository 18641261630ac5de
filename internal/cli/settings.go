package cli

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/ringback-dev/ringback/internal/config"
)

// configFlag gives a command a config file.
type configFlag struct {
	Config string `setting:"" placeholder:"FILE" help:"TOML file of settings and [queues.NAME] tables."`
}

// source is where a setting came from. A higher one wins.
type source int

const (
	fromDefault source = iota
	fromFile
	fromVariable
	fromFlag
)

// settings is what a command may ask beyond its flags' values.
type settings struct {
	sources map[string]source
	queues  map[string]config.Queue
	// file holds the config file's keys, those of other commands too.
	file map[string]config.Setting
}

// applySettings fills in the flags that the command line left out.
//
// Kong's own means would put the file above the variables, take an empty
// variable for a value, and read the variables of commands that are not running.
func applySettings(parsed *kong.Context) (settings, error) {
	s := settings{sources: map[string]source{}, queues: map[string]config.Queue{}}
	for _, step := range parsed.Path {
		if step.Flag != nil {
			s.sources[step.Flag.Name] = fromFlag
		}
	}
	flags := map[string]*kong.Flag{}
	path := ""
	for _, flag := range settingsOf(parsed.Selected()) {
		flags[flag.Name] = flag
		if err := s.setFromVariable(flag); err != nil {
			return s, fmt.Errorf("%s: %w", variable(flag.Name), err)
		}
		if flag.Name == "config" {
			path = flag.Target.String()
		}
	}
	if path == "" {
		return s, nil
	}

	file, err := config.ReadFile(path)
	if err != nil {
		return s, err
	}
	maps.Copy(s.queues, file.Queues)
	s.file = file.Settings
	known := fileKeys(newParser(&commands{}).Model)
	for _, name := range slices.Sorted(maps.Keys(file.Settings)) {
		setting := file.Settings[name]
		flag := flags[name]
		switch {
		case !known[name]:
			return s, fmt.Errorf("%s: unknown key %s; the keys are the flags of %s --help", path, setting.Key, parsed.Selected().FullPath())
		case flag == nil: // Another command's, so that one file can serve them all.
		case setting.List && flag.Target.Kind() != reflect.Slice:
			return s, fmt.Errorf("%s: %s: give one value, not a list", path, setting.Key)
		default:
			if err := s.set(flag, fromFile, setting.Values...); err != nil {
				return s, fmt.Errorf("%s: %s: %w", path, setting.Key, err)
			}
		}
	}
	return s, nil
}

func (s settings) setFromVariable(flag *kong.Flag) error {
	if s.sources[flag.Name] == fromFlag {
		return nil
	}
	value, err := readVariable(flag.Name)
	if value == "" {
		return err
	}
	return s.set(flag, fromVariable, value)
}

// set gives flag its values unless a higher source has.
func (s settings) set(flag *kong.Flag, from source, values ...string) error {
	if s.sources[flag.Name] > from {
		return nil
	}
	s.sources[flag.Name] = from
	flag.Target.SetZero()
	for _, value := range values {
		scanner := kong.ScanFromTokens(kong.Token{Type: kong.FlagValueToken, Value: value})
		if err := flag.Parse(scanner, flag.Target); err != nil {
			return errors.New(strings.TrimPrefix(err.Error(), flag.ShortSummary()+": "))
		}
	}
	return nil
}

// settingsOf returns the flags of a command that a variable or the file may give.
//
// The flags of a command tagged as a tool describe one call, unless they are
// tagged as settings: RINGBACK_SECRET, set for listen, must not replace an account's secret.
func settingsOf(command *kong.Node) (flags []*kong.Flag) {
	for ; command.Parent.Parent != nil; command = command.Parent {
		flags = append(flags, command.Flags...)
	}
	return slices.DeleteFunc(append(flags, command.Flags...), func(f *kong.Flag) bool { return command.Tag.Has("tool") && !f.Tag.Has("setting") })
}

// fileKeys returns the flags of all commands that read a config file.
func fileKeys(app *kong.Application) map[string]bool {
	keys := map[string]bool{}
	for _, command := range app.Leaves(false) {
		if flags := settingsOf(command); slices.ContainsFunc(flags, func(f *kong.Flag) bool { return f.Name == "config" }) {
			for _, flag := range flags {
				keys[flag.Name] = flag.Name != "config"
			}
		}
	}
	return keys
}
