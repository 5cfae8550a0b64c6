package reports

import (
	"fmt"
	"slices"
	"testing"

	"github.com/onceover-dev/onceover/properties/history"
)

func TestBarsOfALane(t *testing.T) {
	write := Step{Class: history.Produce, Transaction: 1}
	for name, c := range map[string]struct {
		steps []Step
		cut   int
		want  []string
	}{
		"a whole life": {
			steps: []Step{{Class: history.Start}, {Class: history.Join}, {Class: history.Sync}, write, {Class: history.EndTxn, Transaction: 1}, {Class: history.Freeze}, {Class: history.Crash}},
			want:  []string{"life 1-7", "rebalance 2-3", "transaction 4-5", "frozen 6-7"},
		},
		"a transaction left open": {
			steps: []Step{{Class: history.Produce, Transaction: 1, Undone: true}, {Class: history.EndTxn, Transaction: 1, Undone: true, Failed: true}},
			want:  []string{"life unending 1-3", "transaction undone unending 1-3"},
		},
		"ends that were left out": {
			steps: []Step{write, {Class: history.Join, CutBefore: 5}}, cut: 9,
			want: []string{"life 1-4", "transaction 1-2", "rebalance 3-4"},
		},
	} {
		for i := range c.steps {
			c.steps[i].Instance = 1
		}
		var got []string
		for _, b := range layOut(&Timeline{Steps: c.steps, StepsCut: c.cut}, "out").Bars {
			got = append(got, fmt.Sprintf("%s %d-%d", b.Class, b.From, b.To))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
