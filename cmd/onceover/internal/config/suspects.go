package config

import (
	"bytes"
	"fmt"
	"regexp"
)

// suspects are what an editor does not show, or a paste brings along, and the library does not name.
var suspects = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile("(?m)^```"), "is a Markdown fence: remove both of them"},
	{regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`), "is indented with a tab: use spaces"},
	{regexp.MustCompile(`(?m)^[ -]*([\w-]+:)?\x{a0}`), "has a no-break space: use a plain one"},
}

func withSuspect(err error, data []byte) error {
	for _, suspect := range suspects {
		if found := suspect.pattern.FindIndex(data); found != nil {
			return fmt.Errorf("%w. Line %d %s", err, 1+bytes.Count(data[:found[0]], []byte("\n")), suspect.advice)
		}
	}
	return err
}
