package properties_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
)

// A row gives the verdicts under at-most-once, at-least-once and exactly-once,
// or one verdict for all three.
type row struct {
	name     string
	run      run
	verdicts string
}

func judgeRows(t *testing.T, rows []row) {
	for _, row := range rows {
		t.Run(row.name, func(t *testing.T) {
			verdicts := strings.Fields(row.verdicts)
			for i, g := range guarantees {
				if got, want := verdict(row.run.judge(g)), verdicts[i%len(verdicts)]; got != want {
					t.Errorf("%s: got %s, want %s", g, got, want)
				}
			}
		})
	}
}

const (
	loss      = "ok lost lost"
	duplicate = "duplicated ok duplicated"
	// changed is an output that came in another form than expected.
	changed = "unexpected unexpected+lost unexpected+lost"
)

func TestStreams(t *testing.T) {
	judgeRows(t, []row{
		{"map", stream("a|b|z", "a b z!"), "ok"},
		{"map in another order", stream("a|b|z", "b a z!"), "ok"},
		{"map with a loss", stream("a|b|z", "a z!"), loss},
		{"map with a duplicate", stream("a|b|z", "a b b z!"), duplicate},
		{"a duplicate does not make up for a loss", stream("a|b|z", "a a z!"), "duplicated lost lost+duplicated"},
		{"filter", stream("a||z", "a z!"), "ok"},
		{"filter that leaks", stream("a||z", "a b z!"), "unexpected"},
		{"fan-out", stream("a b|z", "a b z!"), "ok"},
		{"fan-out with a part lost", stream("a b|z", "a z!"), loss},
		{"fan-out with a part repeated", stream("a b|z", "a a b z!"), duplicate},
		{"equal outputs", stream("a|a|z", "a a z!"), "ok"},
		{"equal outputs, one too few", stream("a|a|z", "a z!"), loss},
		{"equal outputs, one too many", stream("a|a|z", "a a a z!"), duplicate},
		{"null key", stream("null=a|z", "a z!"), "ok"},
		{"null key is not empty", stream("null=a|z", "=a z!"), changed},
		{"tombstone", stream("k=null|z", "k=null z!"), "ok"},
		{"tombstone is not empty", stream("k=null|z", "k= z!"), changed},
		{"a key does not run into its value", stream("ab=c|z", "a=bc z!"), changed},
		{"binary", stream("\xff\x00|z", "\xff\x00 z!"), "ok"},
		{"other binary", stream("\xff\x00|z", "\xfe\x00 z!"), changed},
		{"binary inside JSON", stream("[\"\xff\"]|z", "[\"\xfe\"] z!"), changed},
		{"JSON field order", stream(`{"a":1,"b":2}={"c":3,"d":4}|z`, `{"b":2,"a":1}={"d":4,"c":3} z!`), "ok"},
		{"JSON array order", stream(`[1,2]|z`, `[2,1] z!`), changed},
		{"JSON numbers stay exact", stream(`[9007199254740992]|z`, `[9007199254740993] z!`), changed},
	})
}

func TestIgnoreAndIdentity(t *testing.T) {
	ignore := func(parts ...string) properties.Rule { return properties.Rule{Ignore: parts} }
	by := func(part string) properties.Rule { return properties.Rule{Identity: part} }
	headers := func(want, got string) change {
		return func(h *history.History, expected []properties.Expected) {
			expected[0].Headers = []history.Header{{Key: "id", Value: []byte(want)}}
			h.Output["out"][0].Headers = []history.Header{{Key: "id", Value: []byte(got)}}
		}
	}
	judgeRows(t, []row{
		{"ignored field", stream(`{"n":1,"at":1}|z`, `{"n":1,"at":2} z!`).under(ignore("at")), "ok"},
		{"field beside an ignored one", stream(`{"n":1,"at":1}|z`, `{"n":2,"at":1} z!`).under(ignore("at")), changed},
		{"copies that differ in an ignored field", stream(`{"at":1}|z`, `{"at":1} {"at":2} z!`).under(ignore("at")), duplicate},
		{"path through an array", stream(`{"l":[{"at":1}]}|z`, `{"l":[{"at":2}]} z!`).under(ignore("l.at")), "ok"},
		{"same name at another depth", stream(`{"l":[{"at":1}]}|z`, `{"l":[{"at":2}]} z!`).under(ignore("at")), changed},
		{"ignored key", stream("1=a|z", "2=a z!").under(ignore("@key")), "ok"},
		{"other key", stream("1=a|z", "2=a z!"), changed},
		{"same identity", stream(`{"o":{"id":1},"n":1}|z`, `{"o":{"id":1},"n":2} z!`).under(by("o.id")), "ok"},
		{"other identity", stream(`{"o":{"id":1}}|z`, `{"o":{"id":2}} z!`).under(by("o.id")), changed},
		{"no identity means the whole record", stream(`{"n":1}|z`, `{"n":2} z!`).under(by("id")), changed},
		{"key as identity", stream("1=a|z", "1=b z!").under(by("@key")), "ok"},
		{"key as identity, twice", stream("1=a|z", "1=a 1=b z!").under(by("@key")), duplicate},
		{"same header", stream("a|z", "b z!").under(by("@header:id")).with(headers("1", "1")), "ok"},
		{"other header", stream("a|z", "a z!").under(by("@header:id")).with(headers("1", "2")), changed},
	})
}

func TestWhatEveryGuaranteeOwes(t *testing.T) {
	exitsLate := func(h *history.History, _ []properties.Expected) {
		h.Steps = append(h.Steps, history.Step{Class: history.Exit})
	}
	absent := func(_ *history.History, want []properties.Expected) { want[0] = properties.Expected{Absent: true} }
	judgeRows(t, []row{
		{"a loss without faults", stream("a|z", "z!").with(faultFree), "lost"},
		{"a loss in a rebalance", stream("a|z", "z!").with(faultFree, rebalanced), loss},
		{"the last wave", stream("a|z", "a"), "lost"},
		{"the last wave, with an exit in it", stream("a|z", "a").with(exitsLate), loss},
		{"an equal output in the last wave", stream("a|a", "a!"), loss},
		{"an equal output before the last wave", stream("a|a", "a"), "lost"},
		{"an event that should have had an output", stream("a|z", "z!").with(faultFree, absent), "lost"},
	})
}

func TestStalledAgainstLost(t *testing.T) {
	relayBehind := func(h *history.History, _ []properties.Expected) {
		h.Positions = append(h.Positions, history.Position{Partition: history.Partition{Topic: "repartition"}, Committed: 1, End: 3})
	}
	unattributed := eachExpected(func(e *properties.Expected) { e.Event = properties.NoEvent })
	judgeRows(t, []row{
		{"offsets stop short of it", stream("a|b|z", "a").with(committed(1)), "stalled"},
		{"offsets pass it", stream("a|b|z", "a"), "lost"},
		{"some of each", stream("a|b|z", "a").with(committed(2)), "stalled lost+stalled lost+stalled"},
		{"it waits in a repartition topic", stream("a|b|z", "a").with(relayBehind), "stalled"},
		{"no commits, all output", stream("a|b|z", "a b z!").with(committed(-1)), "ok"},
		{"no commits, later output", stream("a|b|z", "a z!").with(committed(-1)), loss},
		{"no commits, no later output", stream("a|b|z", "a").with(committed(-1)), "stalled"},
		{"cause unknown, caught up", stream("a|b|z", "a z!").with(unattributed), loss},
		{"cause unknown, behind", stream("a|b|z", "a").with(unattributed, committed(1)), "stalled"},
	})
}

func TestInterruptedRunsProveOnlyExcess(t *testing.T) {
	cut := ending(history.Interrupted)
	judgeRows(t, []row{
		{"missing", stream("a|b|z", "b").with(cut, committed(2)), "ok"},
		{"duplicate", stream("a|z", "a a").with(cut), duplicate},
		{"stranger", stream("a|z", "x").with(cut), "unexpected"},
		{"table", table("k=5|k=2|k=3", "k=9").with(cut), "ok"},
	})
}

func TestCrashLoopNamesTheFirstEventNotPassed(t *testing.T) {
	j := stream("a|b|z", "a").with(committed(1), ending(history.Looping)).judge(atLeast)
	if verdict(j) != "crash-loop" || j.Violations[0].Findings[0].Event != 1 {
		t.Errorf("got %+v, want a crash loop at event 1", j)
	}
}

func TestOrder(t *testing.T) {
	ordered := properties.Rule{Ordered: true}
	otherKey := func(h *history.History, _ []properties.Expected) { h.Input[0].Key = []byte("other") }
	otherInput := func(h *history.History, _ []properties.Expected) { h.Input[0].Partition = 1 }
	otherOutput := func(h *history.History, _ []properties.Expected) { h.Output["out"][0].Partition = 1 }
	swapped := stream("a|b|z", "b a z!").under(ordered)
	judgeRows(t, []row{
		{"in order", stream("a|b|z", "a b z!").under(ordered), "ok"},
		{"swapped", swapped, "reordered"},
		{"swapped between keys", swapped.with(otherKey), "ok"},
		{"swapped between input partitions", swapped.with(otherInput), "ok"},
		{"swapped between output partitions", swapped.with(otherOutput), "ok"},
		{"read again", stream("a|b|z", "a b a b z!").under(ordered), duplicate},
		{"a gap", stream("a|b|z", "b z!").under(ordered), loss},
		{"equal outputs have no one place", stream("a|b|a|z", "b a z!").under(ordered), loss},
	})
}

func TestTogether(t *testing.T) {
	together := properties.Rule{Together: true}
	judgeRows(t, []row{
		{"all", stream("a b|z", "a b z!").under(together), "ok"},
		{"none", stream("a b|z", "z!").under(together), loss},
		{"half", stream("a b|z", "a z!").under(together), "lost"},
		{"all twice", stream("a b|z", "a b a b z!").under(together), duplicate},
		{"half twice", stream("a b|z", "a a b z!").under(together), "duplicated lost duplicated"},
	})
}

func TestTogetherCountsAMissingPartOnce(t *testing.T) {
	for _, g := range guarantees {
		j := stream("a|y z", "a y!").under(properties.Rule{Together: true}).judge(g)
		if verdict(j) != "lost" || len(j.Violations[0].Findings) != 1 {
			t.Errorf("%s: got %+v, want one finding", g, j)
		}
	}
}

func TestEachOutputHasItsOwnGuarantee(t *testing.T) {
	for got, want := range map[string]string{"b z!": "ok", "b b z!": "duplicated", "z!": "lost"} {
		h := settled(0, 0)
		h.Output["mail"], h.Output["ledger"] = records("a a z!"), records(got)
		j := properties.Judge(h, []*properties.Expectation{
			properties.Expect(properties.Rule{Output: "mail", Guarantee: atLeast, Together: true}, expected("a|z")),
			properties.Expect(properties.Rule{Output: "ledger", Guarantee: exactly, Together: true}, expected("b|z")),
		})
		if verdict(j) != want || want != "ok" && j.Violations[0].Output != "ledger" {
			t.Errorf("ledger %q: got %+v, want %s", got, j, want)
		}
	}
}

func TestTables(t *testing.T) {
	const (
		sum    = "k=1|k=3|k=7"
		wrong  = "wrong-aggregate"
		over   = wrong + " ok " + wrong
		under  = "ok " + wrong + " " + wrong
		unsure = "undecided undecided " + wrong
	)
	overwrites := eachExpected(func(e *properties.Expected) { e.Overwrites = true })
	unfixed := eachExpected(func(e *properties.Expected) { e.Unfixed = true })
	judgeRows(t, []row{
		{"every update", table(sum, "k=1 k=3 k=7!"), "ok"},
		{"updates swallowed by a cache", table(sum, "k=7!"), "ok"},
		{"other values on the way", table(sum, "k=2 k=2 k=3 k=7!"), "ok"},
		{"right on the way only", table(sum, "k=7 k=9!"), over},
		{"under", table(sum, "k=5!"), under},
		{"under without faults", table(sum, "k=5!").with(faultFree), wrong},
		{"under after a rebalance", table(sum, "k=5!").with(faultFree, rebalanced), under},
		{"under by the last wave", table(sum, "k=3"), wrong},
		{"under and stopped short", table(sum, "k=3").with(committed(2)), "stalled"},
		{"over and stopped short", table(sum, "k=9").with(committed(2)), wrong + " stalled " + wrong},
		{"over with the last commit missing", table(sum, "k=9!").with(committed(2)), over},
		{"falling, over", table("k=-1|k=-3", "k=-4!"), over},
		{"falling, under", table("k=-1|k=-3", "k=-2!"), under},
		{"big-endian counts", table("k=\x00\x00\x00\x01|k=\x00\x00\x00\x02", "k=\x00\x00\x00\x03!"), over},
		{"JSON totals", table(`k={"n":1,"sum":5}|k={"n":2,"sum":7}`, `k={"sum":12,"n":3}!`), over},
		{"JSON totals that disagree", table(`k={"n":1,"sum":5}|k={"n":2,"sum":7}`, `k={"n":3,"sum":6}!`), unsure},
		{"negative terms", table("k=5|k=2|k=3", "k=6!"), unsure},
		{"negative terms without faults", table("k=5|k=2|k=3", "k=6!").with(faultFree), wrong},
		{"negative terms after a rebalance", table("k=5|k=2|k=3", "k=6!").with(faultFree, rebalanced), unsure},
		{"text", table("k=a|k=ab", "k=aab!"), unsure},
		{"missing key", table("j=1|k=1", "k=1!"), under},
		{"strange key", table("k=1", "j=1 k=1!"), "unexpected"},
		{"strange key, deleted", table("k=1", "j=1 j=null k=1!"), "ok"},
		{"overwritten", table("j=a|j=b|k=c", "j=a j=b j=a j=b k=c!").with(overwrites), "ok"},
		{"overwrite missed", table("j=9|j=2|k=c", "j=9 k=c!").with(overwrites), under},
		{"overwritten with a stranger", table("j=a|j=b|k=c", "j=x k=c!").with(overwrites), wrong},
		{"deleted", table("j=a|j=null|k=c", "j=a j=null k=c!").with(overwrites), "ok"},
		{"deleted inside a cache", table("j=a|j=null|k=c", "k=c!").with(overwrites), "ok"},
		{"not deleted", table("j=a|j=null|k=c", "j=a k=c!").with(overwrites), under},
		{"emptied, not deleted", table("j=a|j=null|k=c", "j= k=c!").with(overwrites), wrong},
		{"no one right value", table(sum, "k=5!").with(unfixed), "ok"},
		{"ignored field", stream(`k={"n":1,"at":1}`, `k={"n":1,"at":2}!`).under(properties.Rule{Table: true, Ignore: []string{"at"}}), "ok"},
	})
}

func TestTablesBlameOnlyWhatAloneFits(t *testing.T) {
	for _, c := range []struct {
		want, got string
		direction properties.Direction
		blamed    []int
	}{
		{"k=1|k=3|k=7|k=15", "k=17!", properties.Over, []int{1}},
		{"k=1|k=3|k=7|k=15", "k=9!", properties.Under, []int{1, 2}},
		{"k=1|k=3|k=7|k=15", "k=20!", properties.Over, nil},
		{"k=1|k=2|k=3", "k=4!", properties.Over, nil},
		{"k=5|k=2|k=3", "k=8!", properties.Unknown, nil},
	} {
		f := table(c.want, c.got).judge(exactly).Violations[0].Findings[0]
		if f.Direction != c.direction || !slices.Equal(f.Blamed, c.blamed) {
			t.Errorf("%s for %s: got %q %v, want %q %v", c.got, c.want, f.Direction, f.Blamed, c.direction, c.blamed)
		}
	}
}

func TestCanCancel(t *testing.T) {
	for _, c := range []struct {
		run  run
		want bool
	}{
		{stream("a|b", ""), false}, {stream("a|a", ""), true},
		{table("k=1|k=3", ""), false}, {table("k=1|k=2", ""), true},
	} {
		if _, e := c.run.build(exactly); e[0].CanCancel() != c.want {
			t.Errorf("%s: want %t", c.run.want, c.want)
		}
	}
}

func TestCompleteIsFalseWhileWaitingCouldHelp(t *testing.T) {
	for _, c := range []struct {
		run  run
		want bool
	}{
		{stream("a|z", "a z!"), true}, {stream("a|z", "a a z!"), true}, {stream("a|z", "a"), false},
		{table("k=1|k=3", "k=4!"), true}, {table("k=1|k=3", "k=2!"), false},
	} {
		if properties.Complete(c.run.build(exactly)) != c.want {
			t.Errorf("%q for %q: want %t", c.run.got, c.run.want, c.want)
		}
	}
}

func TestParseGuarantee(t *testing.T) {
	if g, err := properties.ParseGuarantee(" EXACTLY_ONCE "); g != exactly || err != nil {
		t.Errorf("got %q, %v", g, err)
	}
	if _, err := properties.ParseGuarantee("twice"); err == nil || !strings.Contains(err.Error(), "at-least-once") {
		t.Errorf("got %v, want the choices", err)
	}
}
