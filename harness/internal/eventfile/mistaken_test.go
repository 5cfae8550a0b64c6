package eventfile

import (
	"strings"
	"testing"
)

func TestAFileThatIsNotTextIsNamed(t *testing.T) {
	for first, want := range map[string]string{
		"\x1f\x8b\x08\x00": "gzip", "{\x00\"\x00a\x00\"\x00": "UTF-16", "\x00a\x00b\x00c\x00d\x00": "UTF-16", "a\x00\x00\x00b\x00\x00\x00c\x00\x00\x00": "UTF-32",
		"\x00\x00\x00\x00\x01a\x00": "", "padded\x00\x00\x00": "",
	} {
		if got := mistake([]byte(first)); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q: got %q, want %q", first, got, want)
		}
	}
}
