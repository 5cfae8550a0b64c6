package stage

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
	"github.com/onceover-dev/onceover/properties/history"
)

const fetchBytes = 32 << 20

// A reader follows topics as a read_committed consumer does.
type reader struct {
	admin  *admin
	codecs kgo.Decompressor
	topics map[string]*topicLog
	// waves holds, for an output that is not a topic, the wave of each record.
	waves map[string]map[string][]int
}

type topicLog struct {
	records    []history.Record
	aborted    int
	partitions []partitionLog
}

type partitionLog struct {
	next, end int64
	open      bool
}

func newReader(admin *admin) *reader {
	return &reader{admin: admin, codecs: wire.NewDecompressor(), topics: map[string]*topicLog{}, waves: map[string]map[string][]int{}}
}

// read catches up with the topics, and labels what is new with a wave.
func (r *reader) read(topics []string, wave int) error {
	for _, topic := range topics {
		log := r.topics[topic]
		if log == nil {
			log = new(topicLog)
			r.topics[topic] = log
		}
		for index, leader := range r.admin.cluster.Leaders(topic) {
			if index == len(log.partitions) {
				log.partitions = append(log.partitions, partitionLog{})
			}
			if err := r.readPartition(log, history.Partition{Topic: topic, Index: int32(index)}, leader, wave); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) readPartition(log *topicLog, partition history.Partition, leader int32, wave int) error {
	state := &log.partitions[partition.Index]
	route := func() (broker int32) {
		if broker, leader = leader, -1; broker < 0 {
			return r.admin.leader(partition)()
		}
		return broker
	}
	for {
		// Kafka keeps a topic that it compresses with zstd from earlier versions.
		request := &kmsg.FetchRequest{Version: 10, ReplicaID: -1, MaxBytes: fetchBytes, IsolationLevel: 1, SessionEpoch: -1}
		request.Topics = []kmsg.FetchRequestTopic{{
			Topic: partition.Topic, Partitions: []kmsg.FetchRequestTopicPartition{{
				Partition: partition.Index, CurrentLeaderEpoch: -1, FetchOffset: state.next, LogStartOffset: -1, PartitionMaxBytes: fetchBytes,
			}},
		}}
		reply, err := ask[*kmsg.FetchResponse](r.admin, route, request)
		if err != nil {
			return err
		}
		if len(reply.Topics) == 0 {
			// That is how a broker answers a client that is over its quota.
			if err := r.admin.sitOut(reply.ThrottleMillis); err != nil {
				return err
			}
			continue
		}
		fetched := &reply.Topics[0].Partitions[0]
		records, next, err := wire.DecodeRecords(partition.Topic, fetched, state.next, r.codecs)
		if err != nil {
			return fmt.Errorf("reading %s: %w", partition.Topic, err)
		}
		for batch := range wire.Batches(fetched.RecordBatches) {
			if !wire.IsMarker(batch) {
				log.aborted += int(batch.NumRecords)
			}
		}
		log.aborted, log.records = log.aborted-len(records), slices.Grow(log.records, len(records))
		for _, record := range records {
			record.Wave, state.end = wave, record.Offset+1
			log.records = append(log.records, record)
		}
		stuck := next == state.next
		state.next, state.open = next, fetched.LastStableOffset < fetched.HighWatermark
		if stuck || next >= fetched.LastStableOffset {
			return nil
		}
	}
}

// records returns what was read of a topic, and how many were passed over as aborted.
func (r *reader) records(topic string) ([]history.Record, int) {
	log := r.topics[topic]
	return slices.Clip(log.records), log.aborted
}

// ends adds the end of the data in each of a topic's partitions.
func (r *reader) ends(topic string, ends map[history.Partition]int64) {
	for index, state := range r.topics[topic].partitions {
		ends[history.Partition{Topic: topic, Index: int32(index)}] = state.end
	}
}

// anyOpen reports whether a transaction hid something from the last read.
func (r *reader) anyOpen() bool {
	for _, log := range r.topics {
		if slices.ContainsFunc(log.partitions, func(state partitionLog) bool { return state.open }) {
			return true
		}
	}
	return false
}

// label gives each record of an output that is not a topic the wave at which
// it was first seen. Such records have no offsets, so they go by content.
func (r *reader) label(output string, records []history.Record, wave int) []history.Record {
	known, present := r.waves[output], make(map[string][]int, len(records))
	labelled := make([]history.Record, len(records))
	for i, record := range records {
		content := string(record.Key) + "\x00" + string(record.Value)
		record.Topic, record.Offset, record.Wave = output, int64(i), wave
		if earlier := len(present[content]); earlier < len(known[content]) {
			record.Wave = known[content][earlier]
		}
		present[content], labelled[i] = append(present[content], record.Wave), record
	}
	r.waves[output] = present
	return labelled
}
