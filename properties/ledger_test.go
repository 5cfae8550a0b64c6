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
		ledger.Observe(came...)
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

func TestALedgerKeepsEveryAccountAsItGrows(t *testing.T) {
	var owed []history.Record
	for i := range 5000 {
		owed = append(owed, record(strconv.Itoa(i/2)))
	}
	ledger := ledgerOf(properties.Rule{Guarantee: exactly}, owed)
	for _, r := range owed {
		if got := ledger.Observe(r)[0]; got != properties.Due {
			t.Fatalf("%s is %v", r.Value, got)
		}
	}
	if ledger.Short() || ledger.Observe(owed[0])[0] != properties.Surplus || ledger.Observe(record("x"))[0] != properties.Stranger {
		t.Error("it does not balance")
	}
}

func TestWhatALedgerGaveUpOnMayComeLateButNotForEver(t *testing.T) {
	for writeOffs, want := range []properties.Standing{properties.Late, properties.Late, properties.Surplus} {
		ledger := ledgerOf(properties.Rule{Guarantee: atMost}, records("a"))
		ledger.Close()
		for range writeOffs {
			ledger.WriteOff()
		}
		if got := ledger.Observe(record("a"))[0]; got != want || ledger.Broken() != (want == properties.Surplus) {
			t.Errorf("after %d write-offs it is %v, not %v", writeOffs, got, want)
		}
		if got := ledger.Observe(record("a"))[0]; got != properties.Surplus || !ledger.Earlier(record("a")) {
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
		{name: "distinct-json", opening: `{"total": 12.5, "id": `, closing: "}"},
		{name: "soak-json", opening: `{"total": 12.5, "id": `, closing: "}", pooled: true},
		{name: "soak-json-ignoring", opening: `{"at": 5, "id": `, closing: "}", pooled: true, ignore: []string{"at"}},
	} {
		for _, n := range []int{100_000, 1_000_000, 10_000_000} {
			b.Run(fmt.Sprintf("%s/%d", form.name, n), func(b *testing.B) {
				rule := properties.Rule{Guarantee: exactly, Ignore: form.ignore}
				round := n
				if form.pooled {
					round = pool
				}
				// Records come in batches, as they are fetched.
				key, batch := []byte("customer"), make([]history.Record, 512)
				from := func(first, end int) []history.Record {
					made := batch[:min(len(batch), end-first)]
					for i := range made {
						made[i].Key, made[i].Value = key, append(strconv.AppendInt(append(made[i].Value[:0], form.opening...), int64(first+i), 10), form.closing...)
					}
					return made
				}
				var ledger *properties.Ledger
				before := liveBytes()
				for b.Loop() {
					ledger = properties.NewLedger(rule)
					var marks []properties.Mark
					for done := 0; done < n; done += round {
						size := min(round, n-done)
						for first := 0; first < size && done == 0; first += len(batch) {
							for _, r := range from(first, size) {
								marks = append(marks, rule.Mark(r))
							}
							if !form.pooled {
								ledger.Expect(marks...)
								marks = marks[:0]
							}
						}
						ledger.Expect(marks[:min(size, len(marks))]...)
						for first := 0; first < size; first += len(batch) {
							ledger.Observe(from(first, size)...)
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
