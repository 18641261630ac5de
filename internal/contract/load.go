package contract

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/support/textfile"
)

var (
	//go:embed builtin/*.toml
	builtins embed.FS
	//go:embed defaults.toml
	defaults []byte

	validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
)

// Set is the contracts that a server knows by name. It is immutable.
type Set struct{ byName map[string]*Contract }

// Load compiles the built-in contracts and, unless dir is empty, its *.toml
// files. An error names the file, the key and the cause.
func Load(dir string) (*Set, error) {
	l, err := newLoader()
	if err != nil {
		return nil, err
	}
	if dir != "" {
		if err := l.addFolder(os.DirFS(dir), ".", dir); err != nil {
			return nil, err
		}
	}
	return l.finish()
}

// Get returns the named contract.
func (s *Set) Get(name string) (*Contract, error) {
	if c, ok := s.byName[name]; ok {
		return c, nil
	}
	return nil, fmt.Errorf("there is no contract %q; use %s", name, oneOf(sortedKeys(s.byName)))
}

// All returns every contract, sorted by name.
func (s *Set) All() []*Contract {
	return slices.SortedFunc(maps.Values(s.byName), func(a, b *Contract) int { return strings.Compare(a.Name, b.Name) })
}

type loader struct {
	defaults *node
	files    map[string]*file
}

type file struct {
	path    string
	extends string
	drop    []string
	text    []byte
	own     *node // its keys but those two

	visited  bool
	resolved *node // own over what it inherits
	contract *Contract
}

func newLoader() (*loader, error) {
	base, err := parseTOML(defaults)
	if err != nil {
		return nil, err
	}
	l := &loader{defaults: base, files: map[string]*file{}}
	return l, l.addFolder(builtins, "builtin", "builtin")
}

func (l *loader) addFolder(fsys fs.FS, dir, shownAs string) error {
	entries, err := fs.ReadDir(fsys, dir)
	if err != nil {
		return fmt.Errorf("%s: cannot read the folder of contracts: %w", shownAs, withoutPath(err))
	}
	for _, entry := range entries {
		name, ok := NameOfFile(entry.Name())
		if !ok || strings.HasPrefix(name, ".") { // editors and archivers leave hidden files
			continue
		}
		shown := filepath.Join(shownAs, entry.Name())
		text, err := fs.ReadFile(fsys, filepath.ToSlash(filepath.Join(dir, entry.Name())))
		if err == nil {
			err = l.add(name, shown, text)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", shown, withoutPath(err))
		}
	}
	return nil
}

func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

func (l *loader) add(name, path string, text []byte) error {
	if !validName.MatchString(name) {
		return errors.New("a contract takes its file's name, which must be up to 64 letters, digits, dots, hyphens and underscores")
	}
	if other := l.files[name]; other != nil && filepath.Dir(other.path) == filepath.Dir(path) {
		return fmt.Errorf("%s holds the contract %s too; keep one", other.path, name)
	}
	if l.files[name] != nil {
		return fmt.Errorf("%s is a built-in contract; give the file another name, and write extends = %q in it", name, name)
	}
	f := &file{path: path, text: textfile.Decode(text), own: new(node)}
	root, err := parseTOML(f.text)
	if err != nil {
		return cmp.Or(textfile.Misencoded(f.text), err)
	}
	for _, m := range root.members {
		switch m.key {
		case "extends":
			if m.value.kind != kindText || m.value.text == "" {
				return errors.New("extends: must be the name of a contract, in quotes")
			}
			f.extends = m.value.text
		case "drop":
			if m.value.kind != kindList {
				return errors.New(`drop: must be a list of keys, such as ["body.timestamp"]`)
			}
			for _, item := range m.value.members {
				f.drop = append(f.drop, item.value.text)
			}
		case "lineage":
			return errors.New("lineage: unknown key; use extends")
		default:
			f.own.members = append(f.own.members, m)
		}
	}
	l.files[name] = f
	return nil
}

func (l *loader) finish() (*Set, error) {
	set := &Set{byName: map[string]*Contract{}}
	for _, name := range sortedKeys(l.files) {
		if err := l.resolve(name); err != nil {
			return nil, err
		}
		set.byName[name] = l.files[name].contract
	}
	return set, nil
}

// resolve compiles a file after its parent, so that a mistake is laid to the
// file that made it.
func (l *loader) resolve(name string) error {
	f := l.files[name]
	if f.contract != nil {
		return nil
	}
	if f.visited {
		return f.mistake(fmt.Errorf("extends: %s leads back to this contract", f.extends))
	}
	f.visited = true

	base := l.defaults
	lineage := []string{name}
	if f.extends != "" {
		parent := l.files[f.extends]
		if parent == nil {
			return f.mistake(fmt.Errorf("extends: there is no contract %q; use %s", f.extends, oneOf(sortedKeys(l.files))))
		}
		if err := l.resolve(f.extends); err != nil {
			return err
		}
		base, _ = parent.resolved.without("description")
		lineage = append(lineage, parent.contract.Lineage...)
	}
	for _, key := range f.drop {
		var ok bool
		base, ok = base.without(key)
		if !ok {
			return f.mistake(fmt.Errorf("drop: the contract inherits no key %q", key))
		}
	}
	// The defaults come in again for any setting that was dropped.
	f.resolved = overlay(overlay(l.defaults, base), f.own)

	var err error
	f.contract, err = Compile(source(lineage, f.resolved))
	if err != nil {
		return f.mistake(err)
	}
	return nil
}

func source(lineage []string, resolved *node) []byte {
	names := &node{kind: kindList}
	for _, name := range lineage {
		names.members = append(names.members, member{value: &node{kind: kindText, text: name}})
	}
	return overlay(&node{members: []member{{"lineage", names}}}, resolved).appendJSON(nil)
}
