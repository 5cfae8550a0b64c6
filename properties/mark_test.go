package properties

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/properties/history"
)

func TestJSONIsComparedByWhatItSays(t *testing.T) {
	for _, c := range []struct {
		a, b  string
		equal bool
	}{
		{`{"a":1,"b":[{"y":2,"x":1}]}`, " {\"b\": [{\"x\":1,\"y\":2}],\n\"a\":1}\n", true},
		{`{"s":"<é>"}`, `{"s":"\u003c\u00e9\u003e"}`, true},
		{`{"s":"<","a":1,"a":2}`, `{"a":2,"s":"<"}`, true},
		{`{"n":9007199254740993}`, `{"n":9007199254740992}`, false},
		{`{"n":1.0}`, `{"n":1}`, false},
		{`[1,2]`, `[2,1]`, false},
		{`{"a":1} x`, `{"a":1} y`, false},
		{"{\"s\":\"\xff\"}", "{\"s\":\"\xfe\"}", false},
	} {
		for _, ignore := range [][]string{nil, {"other"}} {
			if got := markValue([]byte(c.a), ignore) == markValue([]byte(c.b), ignore); got != c.equal {
				t.Errorf("%s and %s, ignoring %q: equal is %v", c.a, c.b, ignore, got)
			}
		}
	}
}

func TestPathsReachThroughArraysAndNamesWithDots(t *testing.T) {
	for _, c := range []struct {
		rule  Rule
		a, b  string
		equal bool
	}{
		{Rule{Ignore: []string{"a.at"}}, `{"a":[{"at":1,"n":1}]}`, `{"a":[{"n":1,"at":2}]}`, true},
		{Rule{Ignore: []string{"a.at"}}, `{"a":{"n":1},"at":1}`, `{"a":{"n":1},"at":2}`, false},
		{Rule{Ignore: []string{"a.at"}}, `{"a.at":1}`, `{"a.at":2}`, true},
		{Rule{Ignore: []string{"a"}}, `{"ab":1}`, `{"ab":2}`, false},
		{Rule{Ignore: []string{"ab"}}, `{"a":1}`, `{"a":2}`, false},
		{Rule{Identity: "a.id"}, `{"a":{"id":"x"},"n":1}`, `{"n":2, "a.id":"\u0078"}`, true},
		{Rule{Identity: "id"}, `{"id":"1"}`, `{"id":1}`, false},
		{Rule{Identity: "id"}, `{"id":1} x`, `{"id":1} y`, false},
	} {
		if got := c.rule.Mark(history.Record{Value: []byte(c.a)}) == c.rule.Mark(history.Record{Value: []byte(c.b)}); got != c.equal {
			t.Errorf("%s and %s under %+v: equal is %v", c.a, c.b, c.rule, got)
		}
	}
}

// retold is a value as the standard library would write it again.
func retold(value []byte) []byte {
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	if !mayBeJSON(value) || !json.Valid(value) || decoder.Decode(&tree) != nil {
		return value
	}
	again, _ := json.Marshal(tree)
	return again
}

func marksAgreeWithTheStandardLibrary(t interface{ Errorf(string, ...any) }, a, b []byte) {
	if markValue(a, nil) != markValue(retold(a), nil) {
		t.Errorf("%q is not taken for %q", a, retold(a))
	}
	if want := bytes.Equal(retold(a), retold(b)); want != (markValue(a, nil) == markValue(b, nil)) {
		t.Errorf("%q and %q: want equal to be %v", a, b, want)
	}
}

func TestMarksOfDrawnJSON(t *testing.T) {
	var values *rapid.Generator[string]
	inner := rapid.Deferred(func() *rapid.Generator[string] { return values })
	field := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{`"a":`, `"b" : `, `"\u0061":`}).Draw(t, "name") + inner.Draw(t, "value")
	})
	enclosed := func(opening string, parts *rapid.Generator[string], closing string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(parts, 0, 2), func(parts []string) string { return opening + strings.Join(parts, ", ") + closing })
	}
	values = rapid.OneOf(rapid.SampledFrom([]string{`1`, `"1"`, `null`, `"a"`}), enclosed("[", inner, "]"), enclosed("{", field, "}"))
	rapid.Check(t, func(t *rapid.T) {
		marksAgreeWithTheStandardLibrary(t, []byte(values.Draw(t, "a")), []byte(values.Draw(t, "b")))
	})
}

func FuzzMarks(f *testing.F) {
	f.Add([]byte(`{"a":{"b":1,"c":[2,"x"]}}`), []byte(`{"a":{"c":[2,"\u0078"], "b":1}} `))
	f.Add([]byte(`{"a":{"b":1},"c":{"d":2}}`), []byte(`{"a":{"d":2},"c":{"b":1}}`))
	f.Add([]byte(`["\ud83d\ude00","\ud83d",-1e5,true]`), []byte(`[[],{}] 1`))
	f.Fuzz(func(t *testing.T, a, b []byte) {
		marksAgreeWithTheStandardLibrary(t, append([]byte{}, a...), append([]byte{}, b...))
	})
}
