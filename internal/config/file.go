package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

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

// ReadFile reads a TOML config file. Whether its top-level keys exist is for the command line's parser to say.
func ReadFile(path string) (File, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return File{}, fmt.Errorf("--config: %w", err)
	}
	err = textfile.Misencoded(text)
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	file, err := parseFile(text, filepath.Dir(path))
	at, ok := errors.AsType[*toml.DecodeError](err)
	if ok {
		line, _ := at.Position()
		return File{}, fmt.Errorf("%s, line %d: %s", path, line, textfile.TOMLCause(at, text))
	}
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

func parseFile(text []byte, folder string) (File, error) {
	var document map[string]any
	err := toml.Unmarshal(text, &document)
	if err != nil {
		return File{}, err
	}
	file := File{Settings: map[string]Setting{}}
	for _, key := range slices.Sorted(maps.Keys(document)) {
		var err error
		if key == "queues" {
			file.Queues, err = parseQueues(document[key], folder)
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
	other, ok := f.Settings[name]
	if ok {
		return fmt.Errorf("%s and %s are one setting; keep one", other.Key, key)
	}
	items, list := value.([]any)
	if !list {
		items = []any{value}
	}
	setting := Setting{Key: key, List: list}
	for _, item := range items {
		_, table := item.(map[string]any)
		if table {
			return fmt.Errorf("unknown table [%s]; the only tables are [queues.NAME]", key)
		}
		setting.Values = append(setting.Values, fmt.Sprint(item))
	}
	f.Settings[name] = setting
	return nil
}
