package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/xhit/go-str2duration/v2"

	"github.com/ringback-dev/ringback/internal/support/textfile"
)

// File is a config file.
type File struct {
	// Settings holds the top-level keys by their flags' names.
	Settings map[string]Setting
	Queues   map[string]Queue
}

// Setting is a value as it would be written on the command line.
type Setting struct {
	// Key is spelled as in the file.
	Key string
	// Values has one entry unless List is set.
	Values []string
	List   bool
}

// queueTable is a [queues.NAME] table.
type queueTable struct {
	Command []string          `toml:"command"`
	Workers int               `toml:"workers"`
	Timeout string            `toml:"timeout"`
	Runs    int               `toml:"runs"`
	Env     []string          `toml:"env"`
	Errors  map[string]string `toml:"errors"`
	Read    []string          `toml:"read"`
	Write   []string          `toml:"write"`
	Network bool              `toml:"network"`
}

// queueForms shows each key of a queue's table in use.
var queueForms = map[string]string{
	"command": `command = ["pdftotext", "{input}", "{output}"]`,
	"workers": `workers = 4`,
	"timeout": `timeout = "10m"`,
	"runs":    `runs = 3`,
	"env":     `env = ["NAME", "OTHER=value"]`,
	"errors":  `errors = { 1 = "The file is damaged." }`,
	"read":    `read = ["/srv/models"]`,
	"write":   `write = ["/var/cache/models"]`,
	"network": `network = false`,
}

// ReadFile reads a TOML config file. Whether its top-level keys exist is for the command line's parser to say.
func ReadFile(path string) (File, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return File{}, fmt.Errorf("--config: %w", err)
	}
	if err := textfile.Misencoded(text); err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	file, err := parseFile(text)
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := at.Position()
		return File{}, fmt.Errorf("%s, line %d: %s", path, line, textfile.TOMLCause(at, text))
	} else if err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

func parseFile(text []byte) (File, error) {
	var document map[string]any
	if err := toml.Unmarshal(text, &document); err != nil {
		return File{}, err
	}
	file := File{Settings: map[string]Setting{}}
	for _, key := range slices.Sorted(maps.Keys(document)) {
		var err error
		if key == "queues" {
			file.Queues, err = parseQueues(document[key])
		} else {
			err = file.add(key, document[key])
		}
		if err != nil {
			return File{}, err
		}
	}
	return file, nil
}

func (f File) add(key string, value any) error {
	name := strings.ReplaceAll(key, "_", "-")
	if other, ok := f.Settings[name]; ok {
		return fmt.Errorf("%s and %s are one setting; keep one", other.Key, key)
	}
	items, list := value.([]any)
	if !list {
		items = []any{value}
	}
	setting := Setting{Key: key, List: list}
	for _, item := range items {
		if _, table := item.(map[string]any); table {
			return fmt.Errorf("unknown table [%s]; the only tables are [queues.NAME]", key)
		}
		setting.Values = append(setting.Values, fmt.Sprint(item))
	}
	f.Settings[name] = setting
	return nil
}

func parseQueues(value any) (map[string]Queue, error) {
	tables, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New("queues: write each queue as a table [queues.NAME]")
	}
	queues := map[string]Queue{}
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		table, ok := tables[name].(map[string]any)
		if !ok {
			return nil, fmt.Errorf("queues.%s: put it in a table [queues.NAME]", name)
		}
		q, err := parseQueue(table)
		if err != nil {
			return nil, fmt.Errorf("queues.%s.%w", name, err)
		}
		queues[name] = q
	}
	return queues, nil
}

// parseQueue returns errors that begin with the key at fault.
func parseQueue(table map[string]any) (Queue, error) {
	t := queueTable{Network: true}
	// Key by key, so that a value of the wrong type is answered with that key's right form.
	for _, key := range slices.Sorted(maps.Keys(table)) {
		form, known := queueForms[key]
		if !known {
			return Queue{}, fmt.Errorf("%s: unknown key; a queue has command, workers, timeout, runs, env, errors, read, write and network, and other settings go above the first table", key)
		}
		text, err := toml.Marshal(map[string]any{key: table[key]})
		if err != nil || toml.Unmarshal(text, &t) != nil {
			return Queue{}, fmt.Errorf("%s: write it as in %s", key, form)
		}
	}

	q := Queue{Command: t.Command, Workers: t.Workers, Runs: t.Runs, Env: t.Env, Read: t.Read, Write: t.Write, NoNetwork: !t.Network}
	if t.Timeout != "" {
		var err error
		if q.Timeout, err = str2duration.ParseDuration(t.Timeout); err != nil {
			return Queue{}, fmt.Errorf("timeout: write it as in %s", queueForms["timeout"])
		}
	}
	for code, message := range t.Errors {
		if err := q.SetError(code, message); err != nil {
			return Queue{}, fmt.Errorf("errors: %w", err)
		}
	}
	return q, nil
}

// SetError sets the customer's message for an exit code.
func (q *Queue) SetError(code, message string) error {
	n, err := strconv.Atoi(code)
	if err != nil {
		return fmt.Errorf("%q is not an exit code", code)
	}
	if q.Errors == nil {
		q.Errors = map[int]string{}
	}
	q.Errors[n] = message
	return nil
}
