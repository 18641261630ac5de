package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/xhit/go-str2duration/v2"

	"github.com/ringback-dev/ringback/internal/job/options"
)

// queueTable is a [queues.NAME] table.
type queueTable struct {
	Description string            `toml:"description"`
	Schema      string            `toml:"schema"`
	Accepts     []string          `toml:"accepts"`
	MinFiles    int               `toml:"min_files"`
	MaxFiles    *int              `toml:"max_files"`
	Workers     int               `toml:"workers"`
	Timeout     string            `toml:"timeout"`
	Runs        int               `toml:"runs"`
	Backoff     string            `toml:"backoff"`
	Steps       []string          `toml:"steps"`
	Command     []string          `toml:"command"`
	Env         []string          `toml:"env"`
	Errors      map[string]string `toml:"errors"`
	Read        []string          `toml:"read"`
	Write       []string          `toml:"write"`
	Network     bool              `toml:"network"`
	URL         string            `toml:"url"`
	FileField   string            `toml:"file_field"`
	Headers     map[string]string `toml:"headers"`
}

// queueForms shows each key of a queue's table in use.
var queueForms = map[string]string{
	"description": `description = "Joins PDFs."`,
	"schema":      `schema = "options.json"`,
	"accepts":     `accepts = ["application/pdf", "image/*"]`,
	"min_files":   `min_files = 1`,
	"max_files":   `max_files = 20`,
	"workers":     `workers = 4`,
	"timeout":     `timeout = "10m"`,
	"runs":        `runs = 3`,
	"backoff":     `backoff = "5s"`,
	"steps":       `steps = ["ocr", "text"]`,
	"command":     `command = ["pdftotext", "{input}", "{output}"]`,
	"env":         `env = ["NAME", "OTHER=value"]`,
	"errors":      `errors = { 1 = "The file is damaged." }`,
	"read":        `read = ["/srv/models"]`,
	"write":       `write = ["/var/cache/models"]`,
	"network":     `network = false`,
	"url":         `url = "http://127.0.0.1:3000/convert"`,
	"file_field":  `file_field = "files"`,
	"headers":     `headers = { Authorization = "Bearer ${TOKEN}" }`,
}

// parseQueues reads the tables of a config file that is in folder.
func parseQueues(value any, folder string) (map[string]Queue, error) {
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
		t, err := decodeQueue(table)
		if err == nil {
			queues[name], err = t.queue(folder)
		}
		if err != nil {
			return nil, fmt.Errorf("queues.%s.%w", name, err)
		}
	}
	return queues, nil
}

// decodeQueue goes key by key, so that a value of the wrong type is answered with that key's right form.
// Its errors begin with the key at fault.
func decodeQueue(table map[string]any) (queueTable, error) {
	t := queueTable{Network: true}
	for _, written := range slices.Sorted(maps.Keys(table)) {
		key := strings.ReplaceAll(written, "-", "_")
		if queueForms[key] == "" {
			keys := strings.Join(slices.Sorted(maps.Keys(queueForms)), ", ")
			return t, fmt.Errorf("%s: unknown key; a queue has %s, and other settings go above the first table", written, keys)
		}
		text, err := toml.Marshal(map[string]any{key: table[written]})
		if err == nil {
			err = toml.Unmarshal(text, &t)
		}
		if err != nil {
			return t, wrongForm(key)
		}
	}
	if t.Steps != nil && len(t.Steps) == 0 {
		return t, wrongForm("steps")
	}
	return t, nil
}

func wrongForm(key string) error { return fmt.Errorf("%s: write it as in %s", key, queueForms[key]) }

// queue returns errors that begin with the key at fault.
func (t queueTable) queue(folder string) (Queue, error) {
	q := Queue{
		Description: t.Description, Accepts: t.Accepts, MinFiles: t.MinFiles, MaxFiles: t.MaxFiles,
		Workers: t.Workers, Runs: t.Runs, Steps: t.Steps,
		Command: t.Command, Env: t.Env, Read: t.Read, Write: t.Write, NoNetwork: !t.Network,
		URL: strings.TrimSpace(t.URL), FileField: t.FileField, Headers: t.Headers,
	}
	var err error
	q.Timeout, err = parseDuration("timeout", t.Timeout)
	if err != nil {
		return Queue{}, err
	}
	q.Backoff, err = parseDuration("backoff", t.Backoff)
	if err != nil {
		return Queue{}, err
	}
	q.NoBackoff = t.Backoff != "" && q.Backoff == 0
	for code, message := range t.Errors {
		err = q.SetError(code, message)
		if err != nil {
			return Queue{}, fmt.Errorf("errors: %w", err)
		}
	}
	if t.Schema == "" {
		return q, nil
	}
	path := t.Schema
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	q.Schema, err = ReadSchema(path)
	if err != nil {
		return Queue{}, fmt.Errorf("schema: %w", err)
	}
	return q, nil
}

func parseDuration(key, text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	d, err := str2duration.ParseDuration(text)
	if err != nil {
		return 0, wrongForm(key)
	}
	return d, nil
}

// ReadSchema compiles the JSON Schema in a file.
func ReadSchema(path string) (*options.Schema, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	schema, err := options.Compile(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return schema, nil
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

// SetHeader sets a header of the requests to the queue's service, in place of one whose name differs only in case.
func (q *Queue) SetHeader(name, value string) {
	if q.Headers == nil {
		q.Headers = map[string]string{}
	}
	name = strings.TrimSpace(name)
	maps.DeleteFunc(q.Headers, func(other, _ string) bool { return strings.EqualFold(other, name) })
	q.Headers[name] = strings.TrimSpace(value)
}
