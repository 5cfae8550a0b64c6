package properties

import (
	"fmt"
	"maps"
	"slices"

	"github.com/onceover-dev/onceover/properties/history"
)

// A Difference is how two runs of one processor on the same events disagree.
type Difference struct {
	// Ignore lists the parts which, if ignored, would make them agree.
	Ignore []string
	// Table: they would agree if judged as tables.
	Table bool
	// Counts: they hold different numbers of records.
	Counts bool
	// Example is a record that only one of them has.
	Example history.Record
}

// Differ compares two fault-free outputs under a rule. It is nil if they agree.
func Differ(rule Rule, a, b []history.Record) *Difference {
	example, differ := rule.firstDifference(a, b)
	if !differ {
		return nil
	}
	d := &Difference{Example: example, Counts: len(a) != len(b) && !rule.Table}
	lenient := rule
	lenient.Ignore = slices.Concat(rule.Ignore, rule.varyingParts(a, b))
	asTable := rule
	asTable.Table = true
	if _, differ := asTable.firstDifference(a, b); !differ && example.Key != nil {
		d.Table = true
	} else if _, differ := lenient.firstDifference(a, b); !differ {
		d.Ignore = lenient.Ignore[len(rule.Ignore):]
	}
	return d
}

func (r Rule) firstDifference(a, b []history.Record) (history.Record, bool) {
	balance := map[Mark]int{}
	a, b = r.counted(a), r.counted(b)
	content := func(record history.Record) Mark {
		if r.Table {
			return r.Mark(record).then(markValue(record.Value, r.Ignore))
		}
		return r.Mark(record)
	}
	for _, record := range a {
		balance[content(record)]++
	}
	for _, record := range b {
		balance[content(record)]--
	}
	for _, record := range slices.Concat(a, b) {
		if balance[content(record)] != 0 {
			return record, true
		}
	}
	return history.Record{}, false
}

// counted is the records that a rule looks at: for a table, each key's last, unless null.
func (r Rule) counted(records []history.Record) []history.Record {
	if !r.Table {
		return records
	}
	var final []history.Record
	seen := map[Mark]bool{}
	for _, record := range slices.Backward(records) {
		key := r.Mark(record)
		if !seen[key] && record.Value != nil {
			final = append(final, record)
		}
		seen[key] = true
	}
	return final
}

// varyingParts lists the fields whose values, taken over all records, differ.
func (r Rule) varyingParts(a, b []history.Record) []string {
	type sample struct{ part, value string }
	balance := map[sample]int{}
	for side, records := range [][]history.Record{a, b} {
		for _, record := range r.counted(records) {
			if !r.Table && !slices.Contains(r.Ignore, keyPart) {
				balance[sample{keyPart, string(record.Key)}] += 2*side - 1
			}
			eachLeaf(record.Value, r.Ignore, func(path string, leaf any) { balance[sample{path, fmt.Sprint(leaf)}] += 2*side - 1 })
		}
	}
	parts := map[string]bool{}
	for sample, count := range balance {
		if count != 0 && sample.part != "" {
			parts[sample.part] = true
		}
	}
	return slices.Sorted(maps.Keys(parts))
}
