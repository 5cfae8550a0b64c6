package mistakes

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
)

// newConsumer joins the group. No rebalance runs between a poll and the next
// AllowRebalance, so a partition stays put while its records are dealt with.
func (m Mistake) newConsumer(opts []kgo.Opt, more ...kgo.Opt) (*kgo.Client, error) {
	sound := []kgo.Opt{
		kgo.ConsumerGroup(group), kgo.ConsumeTopics(Orders), kgo.BlockRebalanceOnPoll(),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
	}
	return kgo.NewClient(slices.Concat(sound, more, m.settings(), opts)...)
}

// settings holds the mistakes that are made in configuration alone.
func (m Mistake) settings() []kgo.Opt {
	switch m {
	case WeakAcks:
		return []kgo.Opt{kgo.DisableIdempotentWrite(), kgo.RequiredAcks(kgo.LeaderAck())}
	case StartAtLatest:
		return []kgo.Opt{kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd())}
	case RetryWithoutIdempotence:
		return []kgo.Opt{kgo.DisableIdempotentWrite()}
	case RetryReorders:
		return []kgo.Opt{kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(5)}
	case InputReadUncommitted:
		return []kgo.Opt{kgo.FetchIsolationLevel(kgo.ReadUncommitted())}
	}
	return nil
}
