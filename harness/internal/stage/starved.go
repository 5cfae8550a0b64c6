package stage

import "time"

// A metered process can say how much processor time it has had so far.
type metered interface{ CPU() time.Duration }

// starved reports that none works yet, and one is slow only for want of a core: it
// is still being given some, and has not had what a start takes. One that hangs
// gets none, and one that spins has soon had enough.
func (c *crew) starved(sample time.Duration) bool {
	const (
		generous = 3
		twoTicks = 20 * time.Millisecond
	)
	had := map[metered]time.Duration{}
	working := c.anySlot(func(s *slot) bool {
		if s.life == nil {
			return false
		}
		if process, ok := s.life.process.(metered); ok {
			had[process] = process.CPU()
		}
		return s.life.link.Working()
	})
	if working || len(had) == 0 || c.run.Habits == nil {
		return false
	}
	c.run.sleep(sample)
	for process, before := range had {
		if now := process.CPU(); now >= before+twoTicks && now < generous*c.run.Habits.Cost.CPU {
			return true
		}
	}
	return false
}
