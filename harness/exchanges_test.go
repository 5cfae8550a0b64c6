package harness

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/onceover-dev/onceover/properties/history"
)

func TestExchangesToTry(t *testing.T) {
	// A letter is the shape of an exchange, and a bar a wave of three events.
	for run, want := range map[string]string{
		"|bicbicbic|bicbicbic|bicbicbic":            "[22 23 24 25 26 27]",
		"s|pbiicbiicbiic|biicbiic|biicbiicbiicbiic": "[2 35 36 37 38]",
		"|aaaaaaaaaaaaaaaaaa|aaaaaaaaaaaaaaaaaa":    "[31 32 33 34 35 36]",
		"|biiicbuuuc|biicbuucbicbuc|biiicbuuuc":     "[25 26 27 28 29 30 31 32 33 34]",
		"|biicbiic|bxcbiic|":                        "[9 10 11 12 13 14 15]",
	} {
		h, n := new(history.History), 0
		for _, letter := range run {
			if letter == '|' {
				h.Steps, h.Input = append(h.Steps, history.Step{Class: history.Wave}), append(h.Input, make([]Record, 3)...)
				continue
			}
			n++
			h.Steps = append(h.Steps, history.Step{Class: history.Effect, N: n, Dependency: "db", Gist: strings.ToUpper(string(letter))})
		}
		if got := fmt.Sprint(slices.Sorted(maps.Keys(exchangesToTry(h)))); got != want {
			t.Errorf("%s gave %s, want %s", run, got, want)
		}
	}
}
