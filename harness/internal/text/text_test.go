package text_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onceover-dev/onceover/harness/internal/text"
)

func TestReadFile(t *testing.T) {
	const limit = 1 << 20
	path := filepath.Join(t.TempDir(), "file")
	for content, want := range map[string]string{
		"é": "é", "\ufeffé": "é", "\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é", strings.Repeat("a", limit): strings.Repeat("a", limit),
		"\xe9":                       path + " is not UTF-8: save it as that",
		strings.Repeat("a", limit+1): path + " is larger than the limit of 1 MiB",
		// These are within the limit until they are decoded.
		"\xff\xfe" + strings.Repeat("\xac\x20", limit/2-1): path + " is larger than the limit of 1 MiB",
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := text.ReadFile(path, limit)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != want {
			t.Errorf("%.20q gave %.100q", content, got)
		}
	}
}
