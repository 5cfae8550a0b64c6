package properties

import (
	"slices"
	"sync"

	"github.com/onceover-dev/onceover/properties/history"
)

// progress tells an output that is lost from one that the processor has not
// got to: lost means that it has moved on.
type progress struct {
	*trial
	committed map[history.Partition]int64
	// handled is one past the last event whose output is there, by partition.
	handled map[history.Partition]int64
	// relaysDone: nothing is waiting in a topic between two stages.
	relaysDone bool
	sawLast    bool
	// readToEnd stands in for the offsets of a processor that holds them back.
	readToEnd func() bool
}

func (t *trial) progress(e *Expectation) *progress {
	p := &progress{trial: t, committed: map[history.Partition]int64{}, handled: map[history.Partition]int64{}, relaysDone: true}
	p.readToEnd = sync.OnceValue(t.committedAfterLastRead)
	inputs := map[string]bool{}
	for _, event := range t.Input {
		inputs[event.Topic] = true
	}
	for _, position := range t.Positions {
		if position.Committed >= 0 {
			p.committed[position.Partition] = position.Committed
		}
		p.relaysDone = p.relaysDone && (inputs[position.Topic] || !position.Behind())
	}
	p.sawLast = slices.ContainsFunc(t.Output[e.Output], func(r history.Record) bool { return r.Wave == history.LastWave })
	return p
}

// committedAfterLastRead reports whether all input was fetched, and a commit followed.
func (t *trial) committedAfterLastRead() bool {
	read, last := map[history.Partition]int64{}, 0
	for at := range t.Steps {
		if step := &t.Steps[at]; step.Class == history.Fetch {
			for _, span := range step.Spans {
				read[span.Partition], last = max(read[span.Partition], span.To), at
			}
		}
	}
	return !slices.ContainsFunc(t.Positions, func(p history.Position) bool { return read[p.Partition] < p.End }) &&
		slices.ContainsFunc(commits(t.History), func(c commit) bool { return c.at > last })
}

func (p *progress) markHandled(event int) {
	if event != NoEvent {
		input := p.Input[event]
		p.handled[input.Home()] = max(p.handled[input.Home()], input.Offset+1)
	}
}

func (p *progress) passed(event int) bool {
	if event == NoEvent {
		return p.CaughtUp() || len(p.committed) == 0 && p.sawLast
	}
	input := p.Input[event]
	return input.Offset >= 0 && (p.handled[input.Home()] > input.Offset || p.relaysDone && p.committed[input.Home()] > input.Offset)
}

// owed reports whether a missing output counts even where loss is allowed:
// nothing went wrong, or it belongs to the last wave, or the processor stopped
// short of it.
func (p *progress) owed(expected Expected) bool {
	event := expected.Event
	switch {
	case p.undisturbed():
		return true
	case expected.InLastWave(p.History):
		healed := slices.IndexFunc(p.Steps, func(step history.Step) bool { return step.Class == history.Heal })
		return !p.passed(event) || !p.troubled(healed+1)
	}
	return !p.passed(event) && len(p.committed) > 0
}

// InLastWave reports whether the record is known to be due only after the faults have ended.
func (e Expected) InLastWave(h *history.History) bool {
	return e.Last || e.Event != NoEvent && h.Input[e.Event].Wave == history.LastWave
}

// undisturbed reports whether nothing happened that could lose or repeat work.
func (p *progress) undisturbed() bool { return len(p.Faults) == 0 && !p.troubled(0) }

// troubled reports whether, from a step on, the processor had a reason of its
// own to drop work: a refused write or commit, or a rebalance after its input began.
func (p *progress) troubled(from int) bool {
	fed := false
	for i := from; i < len(p.Steps); i++ {
		step := &p.Steps[i]
		fed = fed || step.Class == history.Wave
		refused := step.Error != "" && step.Is(history.Produce, history.OffsetCommit, history.Heartbeat)
		if fed && (refused || from > 0 && step.Is(history.Join, history.Exit)) {
			return true
		}
	}
	return false
}
