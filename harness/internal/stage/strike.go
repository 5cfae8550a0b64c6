package stage

import (
	"slices"
	"time"

	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/properties/history"
)

// This file is the crew as faults see it: it implements faults.Instances.

func (c *crew) Live() (links []*proxy.Link) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.slots {
		if s.life != nil {
			links = append(links, s.life.link)
		}
	}
	return links
}

func (c *crew) Crash(link *proxy.Link, down time.Duration, wipeState bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	l := c.lifeOf(link)
	if l == nil || !link.Cut(history.Crash, "") {
		return
	}
	state := new(stateDir)
	if !wipeState {
		l.process.Pause() // or the copy would mix files of different moments
		var err error
		if state, err = l.slot.state.snapshot(); err != nil {
			c.failure = err
		}
	}
	l.slot.state, c.dirs = state, append(c.dirs, state)
	l.process.Kill()
	c.retire(l, down, down > 0)
}

func (c *crew) Restart(link *proxy.Link) (ended <-chan struct{}) {
	c.locked(func() { ended = c.stop(link) })
	return ended
}

func (c *crew) Retire(link *proxy.Link) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	own := c.slots[link.Slot]
	if c.lifeOf(link) == nil || !slices.ContainsFunc(c.slots, func(s *slot) bool { return s != own && !s.vacant }) {
		return false
	}
	own.vacant = true
	c.stop(link)
	return true
}

func (c *crew) stop(link *proxy.Link) <-chan struct{} {
	l := c.lifeOf(link)
	if l == nil {
		gone := make(chan struct{})
		close(gone)
		return gone
	}
	if !l.stopping {
		l.stopping = true
		c.run.proxy.Note(history.Step{Instance: link.Instance, Class: history.Stop})
		l.process.Stop()
		if !c.closing {
			go c.killAfterGrace(l)
		}
	}
	return l.ended
}

// killAfterGrace does what a supervisor does with a process that will not stop.
func (c *crew) killAfterGrace(l *life) {
	select {
	case <-l.ended:
	case <-c.run.ctx.Done():
	case <-time.After(c.run.pace.stopGrace):
		c.Crash(l.link, 0, false)
	}
}

func (c *crew) Add() { c.addSlot(true) }

func (c *crew) Freeze(link *proxy.Link) (thaw func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	l := c.lifeOf(link)
	if l == nil {
		return func() {}
	}
	link.Freeze()
	resume := l.process.Pause()
	return func() {
		resume()
		link.Thaw()
	}
}

// EndSession leaves a frozen instance's transaction alone: aborting it would
// supply the very fencing that is under test.
func (c *crew) EndSession(link *proxy.Link) {
	members, _ := link.Holdings()
	for _, member := range members {
		c.run.admin.endSession(member)
	}
}

func (c *crew) Drained() bool {
	return c.run.drained() && c.run.proxy.Quiet() >= c.run.pace.betweenWaves
}
