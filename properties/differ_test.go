package properties_test

import (
	"reflect"
	"testing"

	"github.com/onceover-dev/onceover/properties"
)

func TestDiffer(t *testing.T) {
	type difference = properties.Difference
	for _, c := range []struct {
		name string
		rule properties.Rule
		a, b string
		want *difference
	}{
		{name: "order", a: "a b", b: "b a"},
		{name: "field order", a: `{"a":1,"b":2}`, b: `{"b":2,"a":1}`},
		{name: "text", a: "a b", b: "a c", want: &difference{Example: record("b")}},
		{name: "counts", a: "a", b: "a a", want: &difference{Counts: true, Example: record("a")}},
		{name: "keys", a: "1=a", b: "2=a", want: &difference{Ignore: []string{"@key"}, Example: record("1=a")}},
		{
			name: "fields", a: `{"n":1,"id":1,"m":{"at":1}}`, b: `{"n":1,"id":2,"m":{"at":2}}`,
			want: &difference{Ignore: []string{"id", "m.at"}, Example: record(`{"n":1,"id":1,"m":{"at":1}}`)},
		},
		{name: "ignored", rule: properties.Rule{Ignore: []string{"at"}}, a: `{"at":1}`, b: `{"at":2}`},
		{name: "updates", a: "k=1 k=3", b: "k=2 k=3", want: &difference{Table: true, Example: record("k=1")}},
		{name: "updates of a table", rule: properties.Rule{Table: true}, a: "k=1 j=1 j=null k=3", b: "k=3"},
		{name: "tables", rule: properties.Rule{Table: true}, a: "k=1 k=3", b: "k=3 k=1", want: &difference{Example: record("k=3")}},
	} {
		got := properties.Differ(c.rule, records(c.a), records(c.b))
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}
