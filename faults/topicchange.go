package faults

import "github.com/onceover-dev/onceover/properties/history"

// A topic that changes can break a correct processor: keys move to other
// partitions, and history goes missing. So these are tried only on request.

// addPartition adds a partition to each input topic.
var addPartition = topicChange("add-partition", 0, func(f *firing) { f.Cluster.AddPartitions(f.Input.Topics()) })

// compact runs the cleaner over the compacted topics.
var compact = topicChange("compact", Cleaning, func(f *firing) { f.Cluster.Compact() })

// deleteRecords deletes the input that lies below the committed offsets.
var deleteRecords = topicChange("delete-records", 0, func(f *firing) { f.Cluster.DeleteConsumed() })

func topicChange(name string, needs Powers, fire func(*firing)) kind {
	return kind{name: name, steps: []history.Class{history.Idle}, onRequest: always, needs: needs, fire: fire}
}
