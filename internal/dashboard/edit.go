package dashboard

import (
	"maps"
	"net/url"
	"reflect"
	"strings"

	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// shownField has the values with which an edit form was opened.
const shownField = "shown"

// open starts an edit from the stored values.
func (f *form) open(stored *form) {
	maps.Copy(f.values, stored.values)
	f.values.Set(shownField, stored.values.Encode())
}

// edits returns only what was changed in the form, so that saving it undoes nothing that was done elsewhere meanwhile.
// It refuses a setting that was changed in both places. read makes a change of all the settings from a form.
func edits[Change wire.AccountChange | wire.EndpointChange](posted, stored *form, read func(*form) Change) (Change, error) {
	change := read(posted)
	if posted.unreadable != nil {
		return change, posted.unreadable
	}
	posted.suggest(shownField, stored.values.Encode())
	shown, err := url.ParseQuery(posted.Get(shownField))
	if err != nil {
		return change, problem.Malformed("the form is damaged; open it again")
	}
	atOpening := reflect.ValueOf(read(&form{values: shown}))
	atPresent := reflect.ValueOf(read(stored))
	for setting, typed := range reflect.ValueOf(&change).Elem().Fields() {
		was := atOpening.FieldByIndex(setting.Index)
		is := atPresent.FieldByIndex(setting.Index)
		switch {
		case same(typed, was):
			typed.SetZero()
		case !same(was, is) && !same(typed, is):
			name, _, _ := strings.Cut(setting.Tag.Get("json"), ",")
			return change, problem.Conflict("nothing was saved, since someone else has changed the %s meanwhile; open the form again to see that",
				strings.ReplaceAll(name, "_", " "))
		}
	}
	return change, nil
}

func same(a, b reflect.Value) bool { return reflect.DeepEqual(a.Interface(), b.Interface()) }
