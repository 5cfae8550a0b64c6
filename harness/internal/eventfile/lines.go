package eventfile

import (
	"bytes"
	"errors"
	"regexp"

	"github.com/onceover-dev/onceover/properties/history"
)

// Lines parses a line as a value, after a key if there is a separator. As in
// kcat, a line without the separator has a null key.
func Lines(keySeparator string) Parser {
	return func(line []byte) (history.Record, error) {
		line = bytes.Clone(line)
		if key, value, keyed := bytes.Cut(line, []byte(keySeparator)); keyed && keySeparator != "" {
			return history.Record{Key: key, Value: value}, nil
		}
		return history.Record{Value: line}, nil
	}
}

// Unmistaken refuses a file whose first line shows that its lines are hardly
// meant as events. The parser it returns serves one file.
func (parse Parser) Unmistaken() Parser {
	seen := false
	return func(line []byte) (history.Record, error) {
		if !seen {
			seen = true
			if advice := mistake(line); advice != "" {
				return history.Record{}, errors.New(advice + `, or set the encoding to "lines" to send each line as it is`)
			}
		}
		return parse(line)
	}
}

var wide = regexp.MustCompile(`^\x00{0,3}([ -~]\x00{1,3}){3,}[ -~\r]?\x00*$`)

func mistake(first []byte) (advice string) {
	switch first = bytes.TrimSpace(first); {
	case bytes.HasPrefix(first, []byte("\x1f\x8b\x08")):
		return "this is gzip: unpack it"
	case wide.Match(first):
		return "this is UTF-16 with no byte order mark, or UTF-32: save it as UTF-8"
	case isEnvelope(first):
		return `this is a record as "kcat -J" prints it: set the encoding to "kcat" ("kcat-base64" if its fields are in base64)`
	case string(first) == "[" || string(first) == "{":
		return "this JSON value goes on past its line: write one event on each line"
	case bytes.HasPrefix(first, []byte("```")):
		return "this is a Markdown fence: remove both of them"
	case bytes.ContainsRune(first, '\r'):
		return "there is a carriage return inside the line: end lines with LF or CRLF"
	}
	return ""
}
