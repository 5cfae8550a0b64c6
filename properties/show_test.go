package properties_test

import (
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/properties"
)

func TestShow(t *testing.T) {
	for value, want := range map[string]string{
		"":                                 `""`,
		"Grüße":                            "Grüße",
		"abcd":                             "abcd",
		"a\n\x1b[2J\u202e":                 `a\n\x1b[2J\u202e`,
		"\f1":                              `\f1`,
		"\x00\x00\x00\x07":                 "7",
		"\xff\xff\xff\xff\xff\xff\xff\xfe": "-2",
		"\x40\x00\x00\x00\x00\x00\x00\x00": "2.0",
		"\x00\xff\x01":                     "0x00ff01",
		strings.Repeat("é", 100):           strings.Repeat("é", 72) + "...",
	} {
		if got := properties.Show([]byte(value)); got != want {
			t.Errorf("Show(%q) = %q, want %q", value, got, want)
		}
	}
	for text, want := range map[string]string{"k=null": "k => null", "v": "v", "=v": `"" => v`} {
		if got := properties.ShowRecord(record(text)); got != want {
			t.Errorf("ShowRecord(%s) = %q, want %q", text, got, want)
		}
	}
}

func TestShowHoldsNoControlCharacters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.SliceOf(rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte("1\v\f\n\x1b")))).Draw(t, "value")
		if shown := properties.Show(value); strings.ContainsFunc(shown, unicode.IsControl) {
			t.Fatalf("got %q", shown)
		}
	})
}
