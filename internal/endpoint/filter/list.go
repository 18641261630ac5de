package filter

import (
	"reflect"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// list is a JSON array as a CEL value. It takes a quarter of the memory of CEL's own list,
// to which it leaves all but the common operations.
type list struct{ items []ref.Val }

var _ traits.Lister = (*list)(nil)

func (l *list) Type() ref.Type    { return types.ListType }
func (l *list) Value() any        { return l.items }
func (l *list) Size() ref.Val     { return types.Int(len(l.items)) }
func (l *list) IsZeroValue() bool { return len(l.items) == 0 }

func (l *list) Get(index ref.Val) ref.Val {
	i, isInt := index.(types.Int)
	if isInt && i >= 0 && i < types.Int(len(l.items)) {
		return l.items[i]
	}
	return l.standard().Get(index)
}

// Fold gives a loop the items. It leaves out their indexes, which no macro of a filter can name.
func (l *list) Fold(loop traits.Folder) {
	for _, item := range l.items {
		if !loop.FoldEntry(nil, item) {
			return
		}
	}
}

func (l *list) standard() traits.Lister {
	return types.NewRefValList(types.DefaultTypeAdapter, l.items)
}

func (l *list) Add(other ref.Val) ref.Val                   { return l.standard().Add(other) }
func (l *list) Contains(item ref.Val) ref.Val               { return l.standard().Contains(item) }
func (l *list) Equal(other ref.Val) ref.Val                 { return l.standard().Equal(other) }
func (l *list) Iterator() traits.Iterator                   { return l.standard().Iterator() }
func (l *list) ConvertToType(t ref.Type) ref.Val            { return l.standard().ConvertToType(t) }
func (l *list) ConvertToNative(t reflect.Type) (any, error) { return l.standard().ConvertToNative(t) }
