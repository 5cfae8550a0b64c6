// Package history describes what happened in one run of a processor. It is
// plain data: the checkers need nothing else, and no Kafka or clock.
package history

import (
	"math"
	"time"
)

// LastWave is the wave that arrives once every fault has ended.
const LastWave = math.MaxInt32

// A Record is an input event, an output record, a side effect or a row of a
// store. A nil Key or Value is Kafka's null, which differs from empty.
type Record struct {
	Topic     string
	Partition int32
	Offset    int64
	Key       []byte
	Value     []byte
	Headers   []Header
	Time      time.Time
	// Wave is the wave that an event arrives in or, for an output, a wave that
	// had arrived by the time it became visible.
	Wave int
}

// A Header is a record header.
type Header struct {
	Key   string
	Value []byte
}

// A Partition names one partition of one topic.
type Partition struct {
	Topic string
	Index int32
}

// Home is the partition that holds the record.
func (r Record) Home() Partition { return Partition{r.Topic, r.Partition} }

// A Position is how far a consumer group got in a partition.
type Position struct {
	Partition
	// Committed is -1 if nothing was committed.
	Committed int64
	// End is one past the last committed data record. Markers are not data.
	End int64
}

// Behind reports whether data is left beyond the committed offset.
func (p Position) Behind() bool { return p.End > max(p.Committed, 0) }

// An Ending says why a run ended.
type Ending string

// The endings of a run.
const (
	// Settled: the processor had finished, or every timeout had run out.
	Settled Ending = "settled"
	// Looping: the processor kept exiting without getting any further.
	Looping Ending = "looping"
	// Interrupted: time ran out, so missing output proves nothing.
	Interrupted Ending = "interrupted"
)

// A History is one run.
type History struct {
	// Input holds the scenario's events in its order. An event that was never
	// sent has offset -1.
	Input []Record
	// Output holds each output as a read_committed reader sees it at the end.
	Output map[string][]Record
	// Aborted counts, by output, what a read_uncommitted reader sees in excess.
	Aborted map[string]int
	// Positions covers every consumed partition, at the end.
	Positions []Position
	Steps     []Step
	// Faults holds the spelling of each fault that fired.
	Faults []string
	Ending Ending
	// Logs holds the end of what each instance printed, by its number.
	Logs map[int]string
}

// Committed is the final committed offset of a partition, or -1.
func (h *History) Committed(p Partition) int64 {
	for _, position := range h.Positions {
		if position.Partition == p {
			return position.Committed
		}
	}
	return -1
}

// CaughtUp reports whether the committed offsets pass all consumed data.
func (h *History) CaughtUp() bool {
	for _, position := range h.Positions {
		if position.Behind() {
			return false
		}
	}
	return true
}

// Find returns the steps of the given classes, in order.
func (h *History) Find(classes ...Class) []Step {
	var found []Step
	for i := range h.Steps {
		if h.Steps[i].Is(classes...) {
			found = append(found, h.Steps[i])
		}
	}
	return found
}
