package proxy

import (
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/properties/history"
)

// observeStreams notes what a Kafka Streams application says of itself as it joins.
func (p *Proxy) observeStreams(request *kmsg.JoinGroupRequest) {
	for _, protocol := range request.Protocols {
		if protocol.Name == "stream" {
			p.seen.Streams = true
			// No task can have had state in this run before one was assigned.
			p.seen.StaleState = p.seen.StaleState || p.counts[history.Sync] == 0 && hasTaskState(protocol.Metadata)
		}
	}
}

// hasTaskState reports whether a subscription lists tasks that have local state.
func hasTaskState(subscription []byte) bool {
	const listedSince = 7
	var member kmsg.ConsumerMemberMetadata
	if member.ReadFrom(subscription) != nil {
		return false
	}
	info := kbin.Reader{Src: member.UserData}
	version := info.Int32()
	info.Int32() // the latest version that it supports
	info.Uuid()  // its process ID
	info.Bytes() // its endpoint
	return version >= listedSince && info.ArrayLen() > 0
}
