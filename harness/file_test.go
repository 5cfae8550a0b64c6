package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func eventsFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "events")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFormat(t *testing.T) {
	const dump = `{"topic":"t","partition":0,"offset":0,"key":null,"payload":"dg=="}`
	for _, c := range []struct {
		format                  Format
		content, value, problem string
	}{
		{content: "\xef\xbb\xbfv\r\n\r\n", value: "v"},
		{content: "\xff\xfev\x00\n\x00", value: "v"},
		{content: `{"payload":"v"}`, value: `{"payload":"v"}`},
		{format: Format{KeySeparator: "::"}, content: "k::v::w", value: "v::w"},
		{format: Format{Encoding: "lines"}, content: dump, value: dump},
		{format: Format{Encoding: "kcat"}, content: dump, value: "dg=="},
		{format: Format{Encoding: "kcat-base64"}, content: dump, value: "v"},
		{content: "\n" + dump, problem: `events: line 2: this is a record as "kcat -J" prints it: set the encoding to "kcat"`},
		{content: "[\n  1\n]", problem: "line 1: this JSON value goes on"},
		{content: "a\rb\r", problem: "line 1: there is a carriage return"},
		{content: `[{"a":1},{"a":2}]`, problem: "is one JSON array"},
		{content: "```json\n1\n```", problem: "line 1: this is a Markdown fence"},
		{format: Format{KeySeparator: "|"}, content: "k;v", problem: `no line has the key separator "|"`},
		{content: " \n", problem: "holds no events"},
		{content: "v\n" + strings.Repeat("x", maxRecordBytes+1), problem: "line 2: the event has 1048001 bytes"},
		{content: "v\n" + strings.Repeat("x", 9<<20), problem: "line 2 is longer"},
		{format: Format{Encoding: "avro"}, problem: `no encoding "avro"`},
		{format: Format{Encoding: "kcat", KeySeparator: ":"}, problem: "leave out the key separator"},
	} {
		path := eventsFile(t, c.content)
		records, err := c.format.Read(path)
		switch {
		case (err == nil) != (c.format.File("t", path).Err() == nil):
			t.Errorf("%.40q: File and Read disagree", c.content)
		case c.problem != "" && (err == nil || !strings.Contains(err.Error(), c.problem)):
			t.Errorf("%.40q gave %v; want %q", c.content, err, c.problem)
		case c.problem == "" && (len(records) != 1 || string(records[0].Value) != c.value):
			t.Errorf("%.40q gave %v, %v; want %q", c.content, records, err, c.value)
		}
	}
}
