package properties

import "testing"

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
			if got := string(canonical([]byte(c.a), ignore)) == string(canonical([]byte(c.b), ignore)); got != c.equal {
				t.Errorf("%s and %s, ignoring %q: equal is %v", c.a, c.b, ignore, got)
			}
		}
	}
}
