package contract

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

const extension = ".toml"

// NameOfFile returns the contract that a file holds, if its name ends in .toml in any case.
func NameOfFile(file string) (name string, ok bool) {
	if !strings.EqualFold(filepath.Ext(file), extension) {
		return file, false
	}
	return file[:len(file)-len(extension)], true
}

// FileIn returns the path of a contract's file in a folder, or the path that it would have.
func FileIn(dir, name string) string {
	entries, _ := os.ReadDir(dir) // opening the path will say what is wrong
	for _, entry := range entries {
		if found, ok := NameOfFile(entry.Name()); ok && found == name {
			return filepath.Join(dir, entry.Name())
		}
	}
	return filepath.Join(dir, name+extension)
}

// LoadFile compiles one file. Of its folder it reads only the files that it extends.
func LoadFile(path string) (*Contract, error) {
	l, err := newLoader()
	if err != nil {
		return nil, err
	}
	own, _ := NameOfFile(filepath.Base(path))
	for name := own; ; {
		text, err := os.ReadFile(path)
		if name != own && errors.Is(err, fs.ErrNotExist) {
			break // resolve says which file names it
		}
		if err == nil {
			err = l.add(name, path, text)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, withoutPath(err))
		}
		name = l.files[name].extends
		if name == "" || l.files[name] != nil {
			break
		}
		path = FileIn(filepath.Dir(path), name)
	}
	if err := l.resolve(own); err != nil {
		return nil, err
	}
	return l.files[own].contract, nil
}

// mistake places an error that begins with a key: in the file, and on the line
// that sets that key or else the nearest table around it.
func (f *file) mistake(err error) error {
	var parser unstable.Parser
	var table, nearest, line string
	parser.Reset(f.text)
	for parser.NextExpression() {
		e := parser.Expression()
		path := table
		if e.Kind != unstable.KeyValue {
			path = ""
		}
		var offset uint32
		keys := e.Key()
		for keys.Next() {
			path = join(path, string(keys.Node().Data))
			offset = keys.Node().Raw.Offset
		}
		if e.Kind != unstable.KeyValue {
			table = path
		}
		if len(path) > len(nearest) && (strings.HasPrefix(err.Error(), path+":") || strings.HasPrefix(err.Error(), path+".")) {
			nearest = path
			line = fmt.Sprintf(" (line %d)", 1+bytes.Count(f.text[:offset], []byte("\n")))
		}
	}
	return fmt.Errorf("%s: %w%s", f.path, err, line)
}
