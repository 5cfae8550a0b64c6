package properties

import (
	"slices"

	"github.com/onceover-dev/onceover/properties/history"
)

// NoEvent marks an expected record whose cause is not known.
const NoEvent = -1

// A Rule says how one output is judged.
type Rule struct {
	Output    string
	Guarantee Guarantee
	// Table judges the last value of each key, not the stream of records.
	Table bool
	// Ordered wants the outputs of one input partition and key in input order.
	Ordered bool
	// Together wants the outputs of one event to appear all or none.
	Together bool
	// Wavering says that totals have been seen to move both ways, so that one
	// update does not tell which way its key goes.
	Wavering bool
	// Ignore lists dotted paths into a JSON value, or "@key".
	Ignore []string
	// Identity compares records by one part alone: a dotted path, "@key" or "@header:NAME".
	Identity string
}

// Expected is a record that a run without faults gives. For a table it is an
// update, and the last one of each key counts.
type Expected struct {
	history.Record
	// Event is the index of the input that causes it, or NoEvent.
	Event int
	// Last says, where Event is not known, that the last wave causes it.
	Last bool
	// Absent stands for the output of an event that should have had one.
	Absent bool
	// Overwrites marks an update that does not depend on earlier ones.
	Overwrites bool
	// Unfixed marks a key whose value depends on how partitions interleave.
	Unfixed bool
	// Held says that the run without faults ended with offsets held back, as for an open window.
	Held bool
}

// An Expectation is what one output should hold after given events. It may be
// used from several goroutines.
type Expectation struct {
	Rule
	records []Expected
	// classes groups the records that cannot be told apart, or a table's by key.
	classes [][]int
	byMark  map[Mark]int
}

// Expect prepares the records that an output should get.
func Expect(rule Rule, records []Expected) *Expectation {
	e := &Expectation{Rule: rule, records: records, byMark: make(map[Mark]int, len(records))}
	for i, record := range records {
		if record.Absent {
			e.classes = append(e.classes, []int{i})
			continue
		}
		mark := rule.Mark(record.Record)
		class, known := e.byMark[mark]
		if !known {
			class = len(e.classes)
			e.byMark[mark], e.classes = class, append(e.classes, nil)
		}
		e.classes[class] = append(e.classes[class], i)
	}
	return e
}

// classOf finds the expected records that a record is one of.
func (e *Expectation) classOf(record history.Record) (class int, known bool) {
	class, known = e.byMark[e.Mark(record)]
	return class, known
}

// Records returns what is expected, which must not be changed.
func (e *Expectation) Records() []Expected { return e.records }

// Len is the number of expected records.
func (e *Expectation) Len() int { return len(e.records) }

// CanCancel reports whether a loss could hide behind a duplicate: two events
// have equal outputs, or add the same amount to one key.
func (e *Expectation) CanCancel() bool {
	for _, class := range e.classes {
		if !e.Table && len(class) > 1 || e.Table && e.series(class).hasEqualSteps() {
			return true
		}
	}
	return false
}

// Wavers reports whether some key of a table does not move one way from zero.
func (e *Expectation) Wavers() bool {
	return e.Table && slices.ContainsFunc(e.classes, func(class []int) bool {
		return len(class) > 1 && len(e.series(class).trends()) == 0
	})
}

// Causes returns the events that are known to have an output here.
func (e *Expectation) Causes() map[int]bool {
	causes := map[int]bool{}
	for _, record := range e.records {
		if !record.Absent {
			causes[record.Event] = true
		}
	}
	return causes
}

// Unfixed reports whether some key of a table has no one right value.
func (e *Expectation) Unfixed() bool {
	return slices.ContainsFunc(e.records, func(record Expected) bool { return record.Unfixed })
}
