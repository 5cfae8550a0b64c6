package harness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/properties/history"
)

// spare is how many events are drawn for each one used, to choose among.
const spare = 3

// A shape is the size of a scenario's input.
type shape struct {
	// events does not count the last wave.
	events, waves int
	// distinct leaves out events that could hide each other's loss.
	distinct bool
	bulk     bool
}

// example draws a value that depends only on the seed. A generator or a model
// that panics is an error in the spec.
func example[T any](draw func(*rapid.T) T, seed uint64) (value T, err error) {
	defer blame("a generator or a model", &err)
	return rapid.Custom(func(t *rapid.T) T {
		rapid.Bool().Draw(t, "") // rapid rejects a generator that draws nothing
		return draw(t)
	}).Example(int(seed >> 1)), nil
}

// exampleEvents draws events that depend only on the seed.
func (s Spec) exampleEvents(size shape, seed uint64) ([]Record, error) {
	events, err := example(func(t *rapid.T) []Record { return s.drawEvents(t, size) }, seed)
	return events, cmp.Or(err, checkSizes(events))
}

func blame(activity string, err *error) {
	if reason := recover(); reason != nil {
		// rapid wraps a generator's panic in its count of tries.
		text := fmt.Sprint(reason)
		if _, cause, wrapped := strings.Cut(text, " tries: "); wrapped {
			text = cause
		}
		*err = fmt.Errorf("%s panicked: %s", activity, text)
	}
}

// drawEvents returns events in waves, with a last wave that visits each partition.
func (s Spec) drawEvents(t *rapid.T, size shape) []Record {
	if s.Input.none {
		return nil
	}
	lastWave := max(3, min(s.Partitions*len(s.Input.Topics()), size.events))
	drawn := size.events + spare*(size.events+lastWave)
	if size.bulk {
		drawn, lastWave = size.events, 0 // so that every event meets the faults
	}
	pool := s.Input.draw(t, drawn, size.bulk)
	if size.distinct {
		pool = s.keptApart(pool)
	}
	if size == sweepShape {
		pool = s.hotKeysFirst(pool, size.waves)
	}
	if len(pool) == 1 {
		pool = append(pool, pool[0])
	}
	early := min(size.events, len(pool)-min(lastWave, (len(pool)+2)/3))
	events, turns := make([]Record, 0, early+lastWave), map[string]int{}
	add := func(event Record, wave int) {
		event.Wave, event.Partition = wave, s.partitionOf(event, turns[event.Topic])
		event.Time = cmp.Or(event.Time, epoch.Add(time.Duration(len(events))*time.Second))
		events = append(events, event)
		turns[event.Topic]++
	}
	keys := map[string]bool{}
	for i, event := range pool[:early] {
		add(event, i*min(size.waves, early)/early)
		keys[string(event.Key)] = true
	}
	for _, event := range s.chooseLastWave(pool[early:], keys, lastWave) {
		add(event, history.LastWave)
	}
	return events
}

func drawShape(t *rapid.T) shape {
	return shape{events: rapid.IntRange(2, 20).Draw(t, "events"), waves: rapid.IntRange(1, 4).Draw(t, "waves"), distinct: rapid.IntRange(0, 3).Draw(t, "") < 3}
}

// drawSchedule picks a number of instances, and up to three faults from the
// steps that the fault-free run with that many showed.
func (e *engine) drawSchedule(t *rapid.T, events []Record) Scenario {
	track := rapid.SampledFrom(e.tracks).Draw(t, "instances")
	scenario := e.scenario(events, track.traits.Instances)
	if len(track.byKind) == 0 {
		return scenario
	}
	for range 1 + spread(t, 3) {
		sites := track.byKind[spread(t, len(track.byKind))]
		fault := sites[rapid.IntRange(0, len(sites)-1).Draw(t, "site")]
		// The sites are those of other events, so scale them to these.
		if fault.OnDataPath() {
			fault.N = 1 + spread(t, max(1, track.counts[fault.Step]*min(len(events), track.events)/max(1, track.events)))
		}
		if schedule := append(slices.Clone(scenario.Faults), fault); e.menu.Allows(schedule, track.traits) {
			scenario.Faults = schedule
		}
	}
	return scenario
}

// spread draws below n about evenly, where rapid's ranges favour their ends.
// It still shrinks towards 0.
func spread(t *rapid.T, n int) int {
	bits := 0
	for _, bit := range rapid.SliceOfN(rapid.Bool(), 20, 20).Draw(t, "") {
		if bits <<= 1; bit {
			bits++
		}
	}
	return bits * n >> 20
}
