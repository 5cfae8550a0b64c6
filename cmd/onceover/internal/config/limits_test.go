package config

import (
	"strings"
	"testing"
)

func TestWhatIsRefusedIsNamed(t *testing.T) {
	for content, want := range map[string]string{
		"name: &a " + strings.Repeat("a", 500_000) + "\ncommand: [" + strings.Repeat("*a,", 100) + "]": "with its aliases, the file passes the limit of 8 MiB",
		"outputs: [" + strings.Repeat("a,", maxEntries+1) + "]":                                        "outputs passes the limit of 10000 entries",
		"command: " + strings.Repeat("[", 10_001):                                                      "max depth of 10000",

		"inputs:\n\t- topic: a":               "Line 2 is indented with a tab",
		"```yaml\nname: a\n```":               "Line 1 is a Markdown fence",
		"seed: 1\nname:\u00a0a\nworkers: 1\n": "Line 2 has a no-break space",
	} {
		if _, err := parse([]byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %v; want %q", content, err, want)
		}
	}
}
