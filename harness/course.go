package harness

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/onceover-dev/onceover/reports"
)

// These bound what is kept of a soak. Past them, every other one goes.
const (
	mostSamples    = 2400
	mostSoakFaults = 10_000
)

// A course is how a soak has gone so far. The search's mutex guards it.
type course struct {
	reports.Soak
	began time.Time
	lag   int64
	// unrolled names the cards that have not been played.
	unrolled []string

	interval time.Duration
	// The newest sample was taken at these.
	sampled         time.Duration
	events, outputs int64
}

// advance counts records, and takes the samples that are due.
func (c *course) advance(events, outputs int, lag int64) {
	c.Events, c.Outputs, c.lag = c.Events+int64(events), c.Outputs+int64(outputs), lag
	now := time.Since(c.began)
	due := int((now - c.sampled) / c.interval)
	if due == 0 {
		return
	}
	// Several are due when a broker has kept the soak waiting.
	span := (time.Duration(due) * c.interval).Seconds()
	for range due {
		c.sampled += c.interval
		c.Samples = append(c.Samples, reports.Sample{Seconds: c.sampled.Seconds(), In: float64(c.Events-c.events) / span, Out: float64(c.Outputs-c.outputs) / span, Lag: lag})
	}
	if c.events, c.outputs = c.Events, c.Outputs; len(c.Samples) < mostSamples || len(c.Samples)%2 != 0 {
		return
	}
	var halved []reports.Sample
	for pair := range slices.Chunk(c.Samples, 2) {
		a, b := pair[0], pair[1]
		halved = append(halved, reports.Sample{Seconds: b.Seconds, In: (a.In + b.In) / 2, Out: (a.Out + b.Out) / 2, Lag: max(a.Lag, b.Lag)})
	}
	c.Samples, c.interval = halved, 2*c.interval
}

// addFault keeps, of two faults that have to be thinned, the one with the slower recovery.
func (c *course) addFault(fault reports.SoakFault) {
	if c.Faults = append(c.Faults, fault); len(c.Faults) < mostSoakFaults {
		return
	}
	var halved []reports.SoakFault
	for pair := range slices.Chunk(c.Faults, 2) {
		halved = append(halved, pair[b2i(pair[1].Recovery < 0 || pair[1].Recovery > pair[0].Recovery)])
	}
	c.Faults = halved
}

func (c *course) shortfall(rounds int) error {
	switch {
	case rounds == 0:
		return inconclusive("The soak ended before its first round had been judged. Give it more time.")
	case len(c.unrolled) > 0:
		return inconclusive(fmt.Sprintf("The soak ended before it had tried %s. Give it more time, or fewer kinds of fault.", strings.Join(c.unrolled, ", ")))
	}
	return nil
}

// chart is the course as a result has it.
func (m *campaign) chart() *reports.Soak {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.course == nil {
		return &reports.Soak{Rate: m.chaos.Rate, Samples: []reports.Sample{}, Faults: []reports.SoakFault{}}
	}
	soak := m.course.Soak
	soak.Samples, soak.Faults = append([]reports.Sample{}, soak.Samples...), append([]reports.SoakFault{}, soak.Faults...)
	return &soak
}
