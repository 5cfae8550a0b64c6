package properties

import "github.com/onceover-dev/onceover/properties/history"

// judgeOrder checks first occurrences within one input partition and key.
// Kafka orders nothing across output partitions, and an output that several
// events give has no one place, so neither is compared.
func (t *trial) judgeOrder(e *Expectation) {
	type lane struct {
		input  history.Partition
		key    string
		output int32
	}
	newest := map[lane]int{}
	seen := make([]bool, len(e.classes))
	for _, record := range t.Output[e.Output] {
		class, known := e.classOf(record)
		if !known || seen[class] || len(e.classes[class]) > 1 {
			continue
		}
		seen[class] = true
		member := e.classes[class][0]
		event := e.records[member].Event
		if event == NoEvent {
			continue
		}
		at := lane{t.Input[event].Home(), string(t.Input[event].Key), record.Partition}
		if overtaker, ok := newest[at]; ok && overtaker > event {
			finding := e.finding(member, 1, 1)
			finding.Blamed = []int{overtaker}
			t.report(e, Reordered, finding)
		} else {
			newest[at] = event
		}
	}
}
