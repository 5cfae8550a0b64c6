package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/onceover-dev/onceover/cmd/onceover/internal/config"
	"github.com/onceover-dev/onceover/processors"
)

func manualPages(t *testing.T) []string {
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	return append(pages, "../../README.md", "../../CHANGELOG.md")
}

// Most would take minutes to run, so this goes as far as their flags, processors and configs.
func TestTheManualsCommandsAreUnderstood(t *testing.T) {
	shown := regexp.MustCompile("(?m)(?:^|`)onceover ((?:check|chaos|replay|report) [^`#\n]*)")
	synopsis := regexp.MustCompile(`--help|\[|\.\.\.|\b(NAME|CASE|DIR)\b`)
	found := 0
	for _, page := range manualPages(t) {
		for _, match := range shown.FindAllStringSubmatch(read(t, page), -1) {
			if synopsis.MatchString(match[1]) {
				continue
			}
			found++
			cmd, rest, err := rootCommand().Find(strings.Fields(match[1]))
			if err == nil {
				err = cmd.ParseFlags(rest)
			}
			if names, _ := splitAtDash(cmd, cmd.Flags().Args()); err == nil && len(names) > 0 && strings.HasPrefix(cmd.Name(), "ch") {
				_, err = processors.Named(names[0])
			}
			if path, _ := cmd.Flags().GetString("config"); err == nil && strings.HasPrefix(path, "processors/") {
				_, err = config.Load("../../" + path)
			}
			if err != nil {
				t.Errorf("%s: onceover %s: %v", page, match[1], err)
			}
		}
	}
	if found < 10 {
		t.Errorf("only %d commands were found", found)
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	for _, page := range manualPages(t) {
		for _, match := range regexp.MustCompile(`\]\(([\w./-]+)(#[\w-]+)?\)`).FindAllStringSubmatch(read(t, page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), match[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
