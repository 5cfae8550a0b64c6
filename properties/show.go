package properties

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/onceover-dev/onceover/properties/history"
)

const shownRunes = 72

// Show renders a key or a value on one line, as text, a number or hex. The
// result holds no control characters.
func Show(value []byte) string {
	_, text := Present(value, shownRunes)
	return text
}

// Present is Show with a limit of its own. It also names the form that it chose.
func Present(value []byte, limit int) (form, text string) {
	switch {
	case value == nil:
		return "null", "null"
	case len(value) == 0:
		return "empty", `""`
	case isText(value):
		return "text", Printable(string(value), limit)
	}
	if _, text, ok := asNumber(value); ok {
		return "number", Printable(text, limit)
	}
	return "hex", Printable("0x"+hex.EncodeToString(value[:min(len(value), limit)]), limit)
}

// ShowRecord renders a record's value, after its key if it has one.
func ShowRecord(record history.Record) string {
	if record.Key == nil {
		return Show(record.Value)
	}
	return Show(record.Key) + " => " + Show(record.Value)
}

// ShowEvent renders an input with its place in the log.
func ShowEvent(event history.Record) string {
	return fmt.Sprintf("%s[%d]@%d  %s", event.Topic, event.Partition, event.Offset, ShowRecord(event))
}

// Printable escapes what a terminal would act on, and cuts the text at limit runes.
func Printable(text string, limit int) string {
	var shown strings.Builder
	for _, r := range text {
		if limit--; limit < 0 {
			return shown.String() + "..."
		}
		if unicode.IsPrint(r) {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return shown.String()
}

func isText(value []byte) bool {
	for _, b := range value {
		if b < ' ' && b != '\t' && b != '\n' && b != '\r' && b != 0x1b {
			return false
		}
	}
	return utf8.Valid(value)
}

// asNumber reads decimal text, or what Java's serializers write. Of the two
// readings of 4 or 8 bytes, one is absurdly large or small.
func asNumber(value []byte) (number float64, text string, ok bool) {
	if number, err := strconv.ParseFloat(strings.TrimSpace(string(value)), 64); err == nil && !math.IsNaN(number) {
		return number, string(value), true
	}
	var whole int64
	switch len(value) {
	case 4:
		bits := binary.BigEndian.Uint32(value)
		whole, number = int64(int32(bits)), float64(math.Float32frombits(bits))
	case 8:
		bits := binary.BigEndian.Uint64(value)
		whole, number = int64(bits), math.Float64frombits(bits)
	default:
		return 0, "", false
	}
	if size := math.Abs(number); size > 1e-6 && size < 1e15 {
		text = strconv.FormatFloat(number, 'f', -1, 8*len(value))
		if !strings.Contains(text, ".") {
			text += ".0"
		}
		return number, text, !isText(value)
	}
	return float64(whole), strconv.FormatInt(whole, 10), !isText(value)
}
