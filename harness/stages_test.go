package harness

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/harness/internal/stage"
	"github.com/onceover-dev/onceover/properties/history"
)

func TestEveryStageIsCrashed(t *testing.T) {
	h := new(history.History)
	for i, topic := range []string{"repartition", "repartition", "repartition", "counts", "counts"} {
		h.Steps = append(h.Steps,
			history.Step{Class: history.Produce, N: i + 1, Transactional: true, Records: []Record{{Topic: topic}}},
			history.Step{Class: history.EndTxn, N: i + 1})
	}
	menu, _ := faults.NewMenu([]string{"crash"})
	tr := (&engine{menu: menu}).newTrack(&trial{Outcome: &stage.Outcome{History: h}}, false)
	var got []faults.Fault
	for _, at := range planSweep([]*track{tr}, rand.New(rand.NewPCG(1, 1))).essential {
		got = append(got, at.fault)
	}
	want := faults.MustParse(
		"crash before produce 3", "crash during produce 3", "crash before end-txn 3", "crash during end-txn 3",
		"crash before produce 4", "crash during produce 4", "crash before end-txn 4", "crash during end-txn 4")
	if !slices.Equal(got, want) {
		t.Errorf("the essential faults are %q", got)
	}
}
