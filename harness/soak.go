package harness

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
	"github.com/onceover-dev/onceover/reports"
)

// never is a step that no run reaches.
const never = math.MaxInt32

// A soak is a series of stints. Each has fresh topics and new instances, and lasts
// for as long as its memory stays bounded: on real brokers, mostly to the end.
type soak struct {
	*campaign
	*supply
	*engine
	track *track
	// long holds the forms that take too long to be more than a few.
	long   []faults.Fault
	random *rand.Rand
	// deck holds the kinds of fault that are yet to come in this lap.
	deck []string
	// repeatable: a stint may send the same events again. lasting: it may have more than one round.
	repeatable, lasting bool

	// paced is when the next wave is due, and fastest the best rate of any round.
	paced   time.Time
	fastest float64
}

func (m *campaign) soak(ctx context.Context) error {
	ok, err := m.survey(ctx)
	if !ok {
		return err
	}
	// Whatever clock the survey had, a rate is in real time. Its habits hold on either.
	s := &soak{campaign: m, engine: m.engine, supply: m.newSupply(m.chaos.Plan), track: m.tracks[len(m.tracks)-1], random: m.randomFor(forSoak, m.chaos.Shard.Index)}
	if err := s.chooseForm(ctx); err != nil {
		return err
	}
	surveyedOn := s.clock
	s.takeRealClock()
	m.locked(func() {
		m.notePossible(s.track.sites)
		m.course = &course{Soak: reports.Soak{Rate: m.chaos.Rate}, began: time.Now(), interval: time.Second, unrolled: s.kinds()}
		m.surveyed = true
	})
	for !s.timeIsUp() && ctx.Err() == nil {
		t, blocks, err := s.stint(ctx)
		if err != nil {
			return err
		}
		if t.failed() && !s.modelled() && blocks > 1 && t.History.Ending != history.Looping {
			// The reference may hold only up to some number of repeats, as with a threshold.
			if same, err := s.supply.repeats(ctx, blocks); err == nil && !same {
				s.forgoRepeats()
				continue
			}
		}
		m.locked(func() { m.record(job{}, t) })
		if t.failed() {
			s.report(ctx, t, surveyedOn)
			break
		}
	}
	if len(m.violations) == 0 {
		s.noticeRate()
	}
	m.locked(func() { m.over = ctx.Err() == nil })
	return nil
}

// takeRealClock also sets apart the faults that outlast a client's timeouts.
func (s *soak) takeRealClock() {
	s.clock = realTime
	traits := s.track.traits
	traits.Powers = s.powers(true)
	forms := func() (sites []faults.Fault) {
		for _, step := range s.track.steps {
			for _, form := range s.menu.At(&step, traits) {
				if form = formOf(form); form.Rolls() && !slices.Contains(sites, form) {
					sites = append(sites, form)
				}
			}
		}
		return sites
	}
	traits.RealClock = false
	s.long = forms()
	traits.RealClock = true
	s.track = &track{traits: traits, sites: forms()}
	s.long = keep(s.long, func(f faults.Fault) bool { return f.OnDataPath() && !slices.Contains(s.track.sites, f) })
}

func (s *soak) chooseForm(ctx context.Context) (err error) {
	// An output with equal records has no one order, and a table without a model no next value.
	s.repeatable = !slices.ContainsFunc(s.spec.Outputs, func(o Output) bool {
		return !o.modelled() && o.rule().Table || (o.Ordered || o.Together) && (!s.modelled() || s.spec.Input.listed() > 0)
	})
	if s.repeatable {
		if s.repeatable, err = s.supply.repeats(ctx, 2); err != nil {
			return err
		}
	}
	// What a one-sided guarantee lets a total be off by would hide every later fault.
	s.lasting = !slices.ContainsFunc(s.spec.Outputs, func(o Output) bool {
		return o.Store != nil || o.rule().Table && (o.Guarantee != properties.ExactlyOnce || !o.isTopic())
	})
	switch {
	case !s.repeatable:
		s.forgoRepeats()
	case !s.lasting:
		s.notice("soak-restarts", "each round had fresh topics and new instances, since a store, or a table that may be off, is judged only as a whole")
	case !s.modelled() || s.spec.Input.listed() > 0:
		s.notice("can-cancel", "the same %s were sent again and again, so the loss of one and a duplicate of it in the same round cannot be told from neither",
			reports.Count(len(s.blocks[0].events), "event"))
	}
	return nil
}

func (s *soak) forgoRepeats() {
	s.repeatable, s.lasting = false, false
	s.notice("soak-restarts", "each round had fresh topics and new instances, since what the processor should give for an event that comes again is not known")
}

func (s *soak) timeIsUp() bool {
	if s.spec.Scenarios > 0 && s.scenarios >= s.spec.Scenarios {
		return true
	}
	if s.chaos.For == 0 && s.spec.Budget > 0 {
		return time.Since(s.chaos.began) > s.spec.Budget-min(s.spec.Budget/4, time.Minute) // or the budget would cut the last round short
	}
	return s.chaos.left() <= 0
}

// kinds lists those that can open a round.
func (s *soak) kinds() []string {
	return keep(faults.Kinds(), func(kind string) bool {
		return slices.ContainsFunc(s.track.sites, func(f faults.Fault) bool { return f.Kind == kind && f.OnDataPath() })
	})
}

// schedule draws a round's faults: one of the next kind, and at times another.
// The first lap has the likeliest kinds first, and later ones have them twice.
func (s *soak) schedule() []faults.Fault {
	if len(s.deck) == 0 {
		if s.deck = s.kinds(); s.scenarios > 0 {
			s.deck = append(s.deck, s.deck[:min(len(s.deck), 4)]...)
			s.random.Shuffle(len(s.deck), func(i, j int) { s.deck[i], s.deck[j] = s.deck[j], s.deck[i] })
		}
	}
	if len(s.deck) == 0 {
		return nil
	}
	kind := s.deck[0]
	s.deck = s.deck[1:]
	sites := keep(s.track.sites, func(f faults.Fault) bool { return f.Kind == kind && f.OnDataPath() })
	first, second := sites[s.random.IntN(len(sites))], anyKind(s.random, s.track.sites)
	const rarity = 8
	affordable := keep(s.long, func(f faults.Fault) bool {
		return f.Kind == kind && rarity*f.For < min(s.chaos.left(), time.Since(s.chaos.began))
	})
	if len(affordable) > 0 && s.random.IntN(rarity/2) == 0 {
		first = affordable[s.random.IntN(len(affordable))]
	}
	first.N, second.N = 1, 1+s.random.IntN(2)
	if both := []faults.Fault{first, second}; s.random.IntN(3) == 0 && second.Step != history.Idle && s.menu.Allows(both, s.track.traits) {
		return both
	}
	return []faults.Fault{first}
}

// report tells the round that failed, and then looks for a case: the same faults,
// on the few events of the sweep. A round is none, since it follows from all before it.
func (s *soak) report(ctx context.Context, failure *trial, on clock) {
	const steps = 3
	s.sighted(failure)
	told := s.violations[0]
	var jobs []job
	for n := range steps {
		schedule := faults.MustParse(failure.History.Faults...)
		for i := range schedule {
			schedule[i].N = 1 + n*b2i(schedule[i].OnDataPath())
		}
		jobs = append(jobs, job{scenario: s.scenario(s.base.scenario.Events, s.track.traits.Instances, schedule...), expect: s.base.expect})
	}
	if faults.Needs(jobs[0].scenario.Faults)&faults.Bytes == 0 {
		s.clock = on
	}
	searching, cancel := context.WithTimeout(ctx, realClockShrinking+4*s.habits.Duration*time.Duration(b2i(s.real())))
	defer cancel()
	var small *trial
	inParallel(searching, s.workers(s.real()), true, slices.Values(jobs), func(ctx context.Context, _ int, j job) (found bool) {
		t, _ := s.tryAnyhow(ctx, j) // the violation stands whatever comes of this
		if found = t.failed() && t.Violations[0].Kind == told.Kind && t.Violations[0].Output == told.Output; found {
			s.locked(func() { small = t })
		}
		return found
	})
	if small == nil {
		return
	}
	s.notice("soak-round", "the soak ended on a round of %s (%s). Its history: %s", reports.Count(told.Events, "event"), told.Summary, cmp.Or(told.History, "not kept"))
	shrunk := s.minimize(ctx, small)
	shrunk.ShrunkFrom = max(shrunk.ShrunkFrom, told.Events)
	s.retell(*shrunk)
}

func (s *soak) noticeRate() {
	const enough = 0.8
	var rate float64
	s.locked(func() { rate = float64(s.course.Events) / time.Since(s.course.began).Seconds() })
	if rate < enough*s.chaos.Rate && s.scenarios > 2 {
		s.notice("rate-not-reached", "events went in at %.0f a second, not %.0f: the soak waits for the processor to catch up after each round", rate, s.chaos.Rate)
	}
}
