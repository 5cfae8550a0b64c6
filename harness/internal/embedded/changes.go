package embedded

import (
	"maps"
	"slices"
)

func (c *Cluster) topicNames() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.topics))
}

// MoveLeaders gives each partition that a broker leads to the next broker.
func (c *Cluster) MoveLeaders(from int32) {
	for _, topic := range c.topicNames() {
		for partition, leader := range c.Leaders(topic) {
			if leader == from {
				c.lead(topic, partition, (from+1)%brokers)
				c.mu.Lock()
				c.returns[from] = append(c.returns[from], func() { c.lead(topic, partition, from) })
				c.mu.Unlock()
			}
		}
	}
}

// ReturnLeaders gives a broker back the partitions that MoveLeaders took from it.
func (c *Cluster) ReturnLeaders(to int32) {
	c.mu.Lock()
	returns := c.returns[to]
	c.returns[to] = nil
	c.mu.Unlock()
	for _, giveBack := range returns {
		giveBack()
	}
}

func (c *Cluster) lead(topic string, partition int, broker int32) {
	c.ifOpen(func() { _ = c.fake.MoveTopicPartition(topic, int32(partition), broker) }) // fails only if the topic has gone
}

// MoveCoordinators moves every group and transactional ID in use. kfake only
// reshuffles them, so that is repeated until none is where it was.
func (c *Cluster) MoveCoordinators() {
	c.mu.Lock()
	keys := slices.AppendSeq(slices.Collect(maps.Keys(c.groups)), maps.Keys(c.transactions))
	c.mu.Unlock()
	was := map[string]int32{}
	for _, key := range keys {
		was[key] = c.Coordinator(key)
	}
	for range 50 {
		c.fake.RehashCoordinators()
		if !slices.ContainsFunc(keys, func(key string) bool { return c.Coordinator(key) == was[key] }) {
			return
		}
	}
}
