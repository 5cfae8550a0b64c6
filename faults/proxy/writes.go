package proxy

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
)

// A write is what one step sent to one partition. It is kept as it came until
// the history is asked for, since decoding it would hold up every connection.
type write struct {
	step    int
	topic   string
	batches kmsg.FetchResponseTopicPartition
}

// keepWrite is for the step that is about to be appended.
func (p *Proxy) keepWrite(topic string, partition kmsg.ProduceRequestTopicPartition) {
	batches := kmsg.FetchResponseTopicPartition{Partition: partition.Partition, RecordBatches: partition.Records}
	p.writes = append(p.writes, write{p.dropped + len(p.steps), topic, batches})
}

func (p *Proxy) decodeWrites() {
	for i := range p.writes {
		// The broker rejects a batch that does not decode, and the step shows that.
		records, _, _ := wire.DecodeRecords(p.writes[i].topic, &p.writes[i].batches, 0, p.codecs)
		if step := p.step(p.writes[i].step); step.Records == nil {
			step.Records = records
		} else {
			step.Records = append(step.Records, records...)
		}
	}
	p.writes = nil
}
