package stage

import (
	"time"

	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/properties/history"
)

// Habits is how the processor behaves when nothing goes wrong. It tells later
// runs how long a silence can last without meaning anything.
type Habits struct {
	// Lag is the longest silence before a write that no commit brings on, and Hold
	// before any write or commit.
	Lag, Hold time.Duration
	// Startup is how long the first instance took to be ready for events.
	Startup time.Duration
	// Duration is how long the whole run took.
	Duration time.Duration
	Cost     Cost
	// Commits: it commits all that it has consumed without being stopped.
	Commits bool
	// Stops: it ends when asked to.
	Stops      bool
	LocalState bool
}

// longestStreamsCommit is how long a first run waits for Kafka Streams to
// commit. It is sure to, but by default only every 30 s.
const longestStreamsCommit = 70 * time.Second

// longestBackoff outlasts the 5 s for which franz-go waits for fresh metadata after an error.
const longestBackoff = 6 * time.Second

func learnHabits(h *history.History, seen proxy.Seen) (habits Habits) {
	var lastData, lastAny time.Duration
	committed := map[history.Partition]int64{}
	for i := range h.Steps {
		switch step := &h.Steps[i]; step.Class {
		case history.Wave:
			if step.N == 1 {
				habits.Startup = step.At
			}
			lastData, lastAny = step.At, step.At
		case history.Fetch, history.Start:
			lastData, lastAny = step.At, step.At
		case history.Produce, history.Effect, history.EndTxn:
			if step.Dependency != "" && habits.Startup == 0 {
				lastData, lastAny = step.At, step.At
				continue // connecting to a database is part of the start
			}
			habits.Hold = max(habits.Hold, step.At-lastData)
			// Streams flushes its caches as it commits, so that silence never follows a commit.
			if flush := seen.Streams && lastAny == lastData && commitFollows(h.Steps[i:]); !flush {
				habits.Lag = max(habits.Lag, step.At-lastData)
			}
			lastData, lastAny = step.At, step.At
		case history.OffsetCommit:
			for _, span := range step.Spans {
				if span.To > committed[span.Partition] {
					committed[span.Partition] = span.To
					habits.Hold, lastAny = max(habits.Hold, step.At-lastAny), step.At
				}
			}
		case history.Stop:
			return habits
		}
	}
	return habits
}

// commitFollows reports whether a commit comes hard on the first of the steps.
func commitFollows(steps []history.Step) bool {
	for i := 0; i < len(steps) && steps[i].At-steps[0].At < time.Second; i++ {
		if steps[i].Class == history.OffsetCommit {
			return true
		}
	}
	return false
}

// pace holds a run's waits. All but limit are measured from the last progress.
type pace struct {
	// brief is enough for what is in flight to land.
	brief time.Duration
	// betweenWaves is enough for a wave's output, where that is affordable.
	betweenWaves time.Duration
	// reference is enough to believe that no more output is coming.
	reference time.Duration
	// commit is enough for a commit that is merely due.
	commit time.Duration
	// attention is how long a wave is waited for before the rest are sent regardless.
	attention time.Duration
	// patience is, on top of the processor's timeouts, how late output may be.
	patience time.Duration
	// limit bounds one wait on a processor that is never quiet.
	limit     time.Duration
	stopGrace time.Duration
	overdue   time.Duration
	// maxBackoff bounds the pause before restarting an instance that exited.
	maxBackoff   time.Duration
	allowance    int
	longestFetch time.Duration
}

func newPace(config Config) pace {
	events := time.Duration(len(config.Events))
	habits := config.Habits
	if config.Virtual {
		p := pace{
			brief: 50 * time.Millisecond, stopGrace: 5 * time.Minute, overdue: time.Duration(1 << 62),
			maxBackoff: 30 * time.Second, allowance: 5000 + 200*len(config.Events),
			// Until its habits are known, allow for a processor that flushes hourly.
			betweenWaves: time.Minute, reference: 2 * time.Minute, commit: 2 * time.Minute, patience: 65 * time.Minute,
		}
		if habits != nil {
			p.betweenWaves, p.commit = habits.Lag+p.brief, 2*habits.Hold+p.brief
			// The silence may be so much for each record, and a batch may hold them all.
			silence := 2*habits.Hold + events*habits.Lag
			p.reference, p.patience = silence+20*time.Second, silence+6*time.Minute
			if config.Observant {
				p.betweenWaves = max(2*habits.Lag, habits.Hold) + p.brief
			}
		}
		p.attention, p.limit = p.patience, 3*p.patience+events*p.betweenWaves
		return p
	}
	p := pace{
		brief: 30 * time.Millisecond, stopGrace: 15 * time.Second, overdue: 15 * time.Second, maxBackoff: time.Second,
		betweenWaves: 150 * time.Millisecond, reference: 12 * time.Second, commit: 6 * time.Second,
		attention: 15 * time.Second, patience: 10 * time.Second,
	}
	if config.Skip {
		p.longestFetch = 500 * time.Millisecond
	}
	if habits != nil {
		p.betweenWaves = min(2*habits.Lag+p.brief, 300*time.Millisecond)
		if config.Traced {
			p.betweenWaves = 2*habits.Lag + p.brief
		}
		p.reference, p.commit = 2*habits.Lag+time.Second, habits.Hold+time.Second
		p.attention, p.patience = p.attention+2*habits.Startup, p.patience+2*habits.Hold+2*habits.Startup+events*habits.Lag/2
		p.overdue = p.attention + habits.Hold
		if !habits.Stops {
			p.stopGrace = time.Second
		}
	}
	p.limit = 5*time.Minute + events*p.betweenWaves
	return p
}
