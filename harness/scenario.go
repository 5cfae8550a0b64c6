package harness

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/properties/history"
)

// maxRecordBytes is just under a broker's default message.max.bytes.
const maxRecordBytes = 1_048_000

// A Scenario is one run's events and faults.
type Scenario struct {
	// Events arrive by Wave, each wave once the one before is handled. Those of
	// [history.LastWave] come after every fault has ended. An event with no
	// topic goes to the first input.
	Events []Record
	Faults []faults.Fault
	// Instances is how many start. The default is 1.
	Instances int
	// OldTransactions is as in [Spec].
	OldTransactions bool

	// probing: it only asks whether instances can run together.
	probing bool
}

func (e *engine) scenario(events []Record, instances int, schedule ...faults.Fault) Scenario {
	return Scenario{Events: events, Faults: schedule, Instances: instances, OldTransactions: e.spec.OldTransactions}
}

func (s Scenario) scaled() bool { return s.Instances > 1 || faults.Scales(s.Faults) }

// spoilsBytes reports whether it needs Toxiproxy, and so the real clock.
func (s Scenario) spoilsBytes() bool {
	return faults.Needs(faults.KindsIn(s.Faults)...)&faults.Bytes != 0
}

// completed checks a scenario that a user wrote, and fills in its defaults.
func (s Scenario) completed(spec Spec) (Scenario, error) {
	if err := checkRange("the number of instances", s.Instances, maxInstances); err != nil {
		return s, err
	}
	s.Instances, s.OldTransactions = max(s.Instances, 1), s.OldTransactions || spec.OldTransactions
	for _, fault := range s.Faults {
		if err := fault.Validate(); err != nil {
			return s, fmt.Errorf("fault %q: %w", fault, err)
		}
	}
	s.Events = slices.Clone(s.Events)
	inputs := spec.Input.Topics()
	for i := range s.Events {
		event := &s.Events[i]
		if len(inputs) > 0 {
			event.Topic = cmp.Or(event.Topic, inputs[0])
		}
		event.Time = cmp.Or(event.Time, epoch.Add(time.Duration(i)*time.Second))
		switch partitions := spec.topic(event.Topic).Partitions; {
		case !slices.Contains(inputs, event.Topic):
			return s, fmt.Errorf("event %d is for topic %q, which is not an input: use one of %q", i+1, event.Topic, inputs)
		case event.Partition < 0 || int(event.Partition) >= partitions:
			return s, fmt.Errorf("event %d is for partition %d of %s: use 0 to %d", i+1, event.Partition, event.Topic, partitions-1)
		case event.Wave < 0 || event.Wave > history.LastWave:
			return s, fmt.Errorf("event %d is in wave %d: waves count from 0", i+1, event.Wave)
		}
	}
	slices.SortStableFunc(s.Events, func(a, b Record) int { return cmp.Compare(a.Wave, b.Wave) })
	return s, checkSizes(s.Events)
}

func checkSizes(events []Record) error {
	for _, event := range events {
		size := len(event.Key) + len(event.Value)
		for _, header := range event.Headers {
			size += len(header.Key) + len(header.Value)
		}
		if size > maxRecordBytes {
			return fmt.Errorf("an event for %s has %d bytes, and a broker takes %d at most", event.Topic, size, maxRecordBytes)
		}
	}
	return nil
}
