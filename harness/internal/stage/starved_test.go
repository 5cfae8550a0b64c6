package stage

import (
	"testing"
	"time"

	"github.com/onceover-dev/onceover/faults/proxy"
)

type meter struct {
	Process
	used, gain time.Duration
}

func (m *meter) CPU() time.Duration {
	m.used += m.gain
	return m.used
}

func TestOnlyAStartThatLacksACoreIsWaitedOn(t *testing.T) {
	for name, c := range map[string]struct {
		process *meter
		want    bool
	}{
		"starved":  {&meter{used: time.Second / 2, gain: 50 * time.Millisecond}, true},
		"hanging":  {&meter{used: time.Second / 2}, false},
		"spinning": {&meter{used: time.Minute, gain: time.Second}, false},
	} {
		crew := newCrew(&run{ctx: t.Context(), Config: Config{Habits: &Habits{Cost: Cost{CPU: time.Second}}}})
		crew.slots = []*slot{{life: &life{link: proxy.New(proxy.Config{}).NewLink(0), process: c.process}}}
		if got := crew.starved(0); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
