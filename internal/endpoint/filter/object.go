package filter

import (
	"reflect"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// maxUnindexed is how many members an object may have before it needs an index.
const maxUnindexed = 16

// object is a JSON object as a CEL value. A Go map would take over 300 bytes for a single member,
// and its random order would make the steps of a loop differ from run to run.
type object struct {
	members []member
	index   map[string]int
}

type member struct {
	name  string
	value ref.Val
}

var _ traits.Mapper = (*object)(nil)

func (o *object) position(name string) (int, bool) {
	if o.index != nil {
		i, found := o.index[name]
		return i, found
	}
	i := slices.IndexFunc(o.members, func(m member) bool { return m.name == name })
	return i, i >= 0
}

// set adds a member. Of two with one name, the later counts.
func (o *object) set(name string, value ref.Val) {
	i, found := o.position(name)
	if found {
		o.members[i].value = value
		return
	}
	o.members = append(o.members, member{name, value})
	if len(o.members) <= maxUnindexed {
		return
	}
	if o.index == nil {
		o.index = map[string]int{}
	}
	for i := len(o.index); i < len(o.members); i++ {
		o.index[o.members[i].name] = i
	}
}

func (o *object) bytes() int { return cap(o.members)*memberBytes + len(o.index)*indexBytes }

func (o *object) Type() ref.Type    { return types.MapType }
func (o *object) Value() any        { return o.members }
func (o *object) Size() ref.Val     { return types.Int(len(o.members)) }
func (o *object) IsZeroValue() bool { return len(o.members) == 0 }

func (o *object) Find(key ref.Val) (ref.Val, bool) {
	name, isString := key.(types.String)
	if !isString {
		return nil, false
	}
	i, found := o.position(string(name))
	if !found {
		return nil, false
	}
	return o.members[i].value, true
}

func (o *object) Get(key ref.Val) ref.Val {
	value, found := o.Find(key)
	if !found {
		return types.NewErr("no such key: %v", key)
	}
	return value
}

func (o *object) Contains(key ref.Val) ref.Val {
	_, found := o.Find(key)
	return types.Bool(found)
}

func (o *object) Fold(loop traits.Folder) {
	for _, m := range o.members {
		if !loop.FoldEntry(types.String(m.name), m.value) {
			return
		}
	}
}

func (o *object) ConvertToType(t ref.Type) ref.Val {
	switch t {
	case types.MapType:
		return o
	case types.TypeType:
		return types.MapType
	}
	return types.NewErr("type conversion error from 'map' to '%s'", t)
}

// standard copies the object into CEL's own map, for the operations that only a protobuf message needs.
func (o *object) standard() traits.Mapper {
	entries := make(map[ref.Val]ref.Val, len(o.members))
	for _, m := range o.members {
		entries[types.String(m.name)] = m.value
	}
	return types.NewRefValMap(types.DefaultTypeAdapter, entries)
}

func (o *object) Equal(other ref.Val) ref.Val                 { return o.standard().Equal(other) }
func (o *object) Iterator() traits.Iterator                   { return o.standard().Iterator() }
func (o *object) ConvertToNative(t reflect.Type) (any, error) { return o.standard().ConvertToNative(t) }
