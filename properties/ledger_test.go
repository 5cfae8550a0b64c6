package properties_test

import (
	"fmt"
	"runtime"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
)

func ledgerOf(rule properties.Rule, owed []history.Record) *properties.Ledger {
	ledger := properties.NewLedger(rule)
	for _, r := range owed {
		ledger.Expect(rule.Mark(r))
	}
	return ledger
}

func TestALedgerAgreesWithTheJudge(t *testing.T) {
	some := rapid.SliceOfN(rapid.Map(rapid.SampledFrom([]string{"a", "k=a", "null", `{"x":1,"y":2}`, `{"y":2,"x":1}`, `{"x":1,"y":3}`}), record), 0, 6)
	rapid.Check(t, func(t *rapid.T) {
		rule := rapid.SampledFrom([]properties.Rule{{}, {Ignore: []string{"y"}}, {Ignore: []string{"@key"}}, {Identity: "x"}}).Draw(t, "rule")
		rule.Output, rule.Guarantee = "out", rapid.SampledFrom(guarantees).Draw(t, "guarantee")
		owed, came := some.Draw(t, "owed"), some.Draw(t, "came")
		ledger := ledgerOf(rule, owed)
		for _, r := range came {
			ledger.Observe(r)
		}
		var all []properties.Expected
		for _, r := range owed {
			all = append(all, properties.Expected{Record: r, Event: properties.NoEvent})
		}
		h := &history.History{Output: map[string][]history.Record{"out": came}, Faults: []string{"crash at idle 1"}, Ending: history.Settled}
		judged := properties.Judge(h, []*properties.Expectation{properties.Expect(rule, all)})
		if ledger.Broken() != (judged.Has(properties.Duplicated) || judged.Has(properties.Unexpected)) || ledger.Short() != judged.Has(properties.Lost) {
			t.Fatalf("broken %v and short %v, where the judge finds %+v", ledger.Broken(), ledger.Short(), judged.Violations)
		}
	})
}

func TestWhatALedgerGaveUpOnMayComeLateButNotForEver(t *testing.T) {
	for writeOffs, want := range []properties.Standing{properties.Late, properties.Late, properties.Surplus} {
		ledger := ledgerOf(properties.Rule{Guarantee: atMost}, records("a"))
		ledger.Close()
		for range writeOffs {
			ledger.WriteOff()
		}
		if got := ledger.Observe(record("a")); got != want || ledger.Broken() != (want == properties.Surplus) {
			t.Errorf("after %d write-offs it is %v, not %v", writeOffs, got, want)
		}
		if got := ledger.Observe(record("a")); got != properties.Surplus || !ledger.Earlier(record("a")) {
			t.Errorf("a second copy is %v", got)
		}
	}
}

func TestAnEarlierDuplicateDoesNotPayForALaterLoss(t *testing.T) {
	rule := properties.Rule{Guarantee: atLeast}
	ledger := ledgerOf(rule, records("a"))
	ledger.Observe(record("a"))
	ledger.Observe(record("a"))
	ledger.Close()
	if ledger.Expect(rule.Mark(record("a"))); !ledger.Short() || ledger.Broken() {
		t.Error("the second a is not owed")
	}
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// Each record is expected and then observed, and making it is part of the time.
// "distinct" is the worst case: no two are equal, and all are owed at once. The
// others are as in a soak, where 16,384 come round again.
func BenchmarkLedger(b *testing.B) {
	const pool = 1 << 14
	for _, form := range []struct {
		name, opening, closing string
		pooled                 bool
		ignore                 []string
	}{
		{name: "distinct", opening: "invoice "},
		{name: "soak-json", opening: `{"total": 12.5, "id": `, closing: "}", pooled: true},
		{name: "soak-json-ignoring", opening: `{"at": 5, "id": `, closing: "}", pooled: true, ignore: []string{"at"}},
	} {
		for _, n := range []int{100_000, 1_000_000, 10_000_000} {
			if form.ignore != nil && n > 100_000 {
				continue
			}
			b.Run(fmt.Sprintf("%s/%d", form.name, n), func(b *testing.B) {
				rule := properties.Rule{Guarantee: exactly, Ignore: form.ignore}
				key, value, round := []byte("customer"), make([]byte, 0, 64), n
				if form.pooled {
					round = pool
				}
				nth := func(i int) history.Record {
					return history.Record{Key: key, Value: append(strconv.AppendInt(append(value, form.opening...), int64(i), 10), form.closing...)}
				}
				var ledger *properties.Ledger
				before := liveBytes()
				for b.Loop() {
					ledger = properties.NewLedger(rule)
					var marks []properties.Mark
					for done := 0; done < n; done += round {
						size := min(round, n-done)
						for i := range size {
							if !form.pooled {
								ledger.Expect(rule.Mark(nth(i)))
								continue
							} else if i == len(marks) {
								marks = append(marks, rule.Mark(nth(i)))
							}
							ledger.Expect(marks[i])
						}
						for i := range size {
							ledger.Observe(nth(i))
						}
						if ledger.Short() || ledger.Broken() {
							b.Fatal("the ledger does not balance")
						}
						ledger.Close()
					}
				}
				b.ReportMetric(float64(n*b.N)/b.Elapsed().Seconds()/1e6, "Mrecords/s")
				b.ReportMetric((liveBytes()-before)/float64(n), "kept-B/record")
				runtime.KeepAlive(ledger)
			})
		}
	}
}
