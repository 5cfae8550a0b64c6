package properties

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/onceover-dev/onceover/properties/history"
)

// A Direction says how an aggregate is off.
type Direction string

// The ways for an aggregate to be off.
const (
	Over  Direction = "over"  // as if events had counted twice
	Under Direction = "under" // as if events had been left out
	// Unknown: a loss and a duplicate could each have given the value.
	Unknown Direction = ""
	// Impossible: neither could.
	Impossible Direction = "impossible"
)

// A series is the expected updates of one key.
type series struct {
	rule    Rule
	updates []Expected
}

func (e *Expectation) series(indexes []int) series {
	s := series{rule: e.Rule}
	for _, index := range indexes {
		s.updates = append(s.updates, e.records[index])
	}
	return s
}

// A reading is the numbers in a value, by field. A null value has none.
type reading map[string]float64

func (s series) read(value []byte) (reading, bool) {
	if value == nil {
		return reading{}, true
	}
	numbers := reading{}
	isJSON := eachLeaf(value, s.rule.Ignore, func(path string, leaf any) {
		if text, ok := leaf.(json.Number); ok {
			number, _ := text.Float64() // out of range is infinite, which still compares
			numbers[path] += number
		}
	})
	if !isJSON {
		number, _, ok := asNumber(value)
		return reading{"": number}, ok
	}
	return numbers, len(numbers) > 0
}

// trends returns +1 or -1 for each field that only ever moves that way.
func (s series) trends() map[string]int {
	trends, mixed := map[string]int{}, map[string]bool{}
	var previous reading
	for _, update := range s.updates {
		current, ok := s.read(update.Value)
		if !ok || update.Value == nil {
			return nil
		}
		for field, number := range current {
			if move := cmp.Compare(number, previous[field]); move != 0 {
				mixed[field] = mixed[field] || trends[field] == -move
				trends[field] = move
			}
		}
		previous = current
	}
	maps.DeleteFunc(trends, func(field string, _ int) bool { return mixed[field] })
	return trends
}

func (s series) direction(actual []byte) Direction {
	want := s.updates[len(s.updates)-1].Value
	if !slices.ContainsFunc(s.updates, func(u Expected) bool { return !u.Overwrites }) {
		// Repeating an overwrite changes nothing, so any earlier value is a loss.
		if actual == nil || slices.ContainsFunc(s.updates, func(u Expected) bool { return s.rule.sameValue(u.Value, actual) }) {
			return Under
		}
		return Impossible
	}
	if actual == nil && !slices.ContainsFunc(s.updates, func(u Expected) bool { return u.Value == nil }) {
		return Under
	}
	if s.rule.Wavering && len(s.updates) == 1 {
		return Unknown
	}
	got, readable := s.read(actual)
	expected, _ := s.read(want)
	var ahead, behind bool
	for field, trend := range s.trends() {
		off := cmp.Compare(got[field], expected[field]) * trend
		ahead, behind = ahead || off > 0, behind || off < 0
	}
	switch {
	case !readable || ahead == behind:
		return Unknown
	case ahead:
		return Over
	}
	return Under
}

// steps returns what each update adds to a field.
func (s series) steps(field string) []float64 {
	steps := make([]float64, len(s.updates))
	var previous float64
	for i, update := range s.updates {
		current, _ := s.read(update.Value)
		steps[i], previous = current[field]-previous, current[field]
	}
	return steps
}

func (s series) hasEqualSteps() bool {
	trends := s.trends()
	if len(trends) == 0 || s.updates[0].Overwrites {
		return false
	}
	all := make([]string, len(s.updates))
	for field := range trends {
		for i, step := range s.steps(field) {
			all[i] += fmt.Sprint(step, " ")
		}
	}
	slices.Sort(all)
	return len(slices.Compact(all)) < len(s.updates)
}

// blame finds the events that account for a difference. What is lost or read
// again is a run of one partition, so it answers if just one such run fits.
func (s series) blame(actual []byte, input []history.Record) (blamed []int) {
	got, readable := s.read(actual)
	expected, _ := s.read(s.updates[len(s.updates)-1].Value)
	fields := slices.Sorted(maps.Keys(s.trends()))
	fields = slices.DeleteFunc(fields, func(field string) bool { return got[field] == expected[field] })
	if !readable || len(fields) == 0 || s.updates[0].Overwrites {
		return nil
	}
	difference, steps := math.Abs(got[fields[0]]-expected[fields[0]]), s.steps(fields[0])
	lanes := map[history.Partition][]int{}
	for i, update := range s.updates {
		if update.Event == NoEvent {
			return nil
		}
		if steps[i] != 0 {
			lanes[input[update.Event].Home()] = append(lanes[input[update.Event].Home()], i)
		}
	}
	for _, lane := range lanes {
		from, sum := 0, 0.0
		for to := range lane {
			for sum += math.Abs(steps[lane[to]]); sum > difference && from <= to; from++ {
				sum -= math.Abs(steps[lane[from]])
			}
			if sum != difference {
				continue
			}
			if blamed != nil {
				return nil
			}
			for _, i := range lane[from : to+1] {
				blamed = append(blamed, s.updates[i].Event)
			}
		}
	}
	return slices.Compact(blamed)
}
