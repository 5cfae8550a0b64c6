package faults_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/properties/history"
)

var classes = []history.Class{
	history.Fetch, history.Produce, history.OffsetCommit, history.TxnOffsetCommit, history.EndTxn, history.AddPartitions, history.AddOffsets,
	history.InitProducer, history.Join, history.Sync, history.Heartbeat, history.Leave, history.OffsetFetch, history.ListOffsets,
	history.FindCoordinator, history.Metadata, history.Effect, history.Wave, history.Idle, history.Start, history.Heal,
}

func newMenu(t rapid.TB, names ...string) faults.Menu {
	menu, err := faults.NewMenu(names)
	if err != nil {
		t.Fatal(err)
	}
	return menu
}

func TestOfferedFaultsParseBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		menu := newMenu(t, rapid.SliceOfN(rapid.SampledFrom(append([]string{"all", "default"}, faults.Kinds()...)), 0, 3).Draw(t, "menu")...)
		traits := rapid.Make[faults.Traits]().Draw(t, "traits")
		traits.Instances = rapid.IntRange(1, 3).Draw(t, "instances")
		step := history.Step{N: rapid.IntMin(1).Draw(t, "n"), Transactional: rapid.Bool().Draw(t, "transactional"), WeakAcks: rapid.Bool().Draw(t, "weak acks")}
		for _, step.Class = range classes {
			for _, fault := range menu.At(&step, traits) {
				if again, err := faults.Parse(fault.String()); again != fault {
					t.Fatalf("%q came back as %q, %v", fault, again, err)
				}
				if fault.Step != step.Class || fault.N != step.N || !menu.Offers([]faults.Fault{fault}, traits) {
					t.Fatalf("%q does not belong at %s %d", fault, step.Class, step.N)
				}
			}
		}
	})
}

// leftOut lists the kinds that a menu offers at no step, to one instance or two.
func leftOut(menu faults.Menu, traits faults.Traits) []string {
	kinds := faults.Kinds()
	for _, traits.Instances = range []int{1, 2} {
		for _, class := range classes {
			for _, fault := range menu.At(&history.Step{Class: class, N: 1, WeakAcks: true}, traits) {
				kinds = slices.DeleteFunc(kinds, func(kind string) bool { return kind == fault.Kind })
			}
		}
	}
	return kinds
}

const everyPower = faults.Moves | faults.Cleaning | faults.Processes | faults.Bytes

func TestMenusKeepToThePowersOfTheRun(t *testing.T) {
	for lacking, want := range map[faults.Powers]string{
		faults.Moves:     "leader-move coordinator-move",
		faults.Cleaning:  "compact",
		faults.Processes: "broker-kill broker-pause broker-restart",
		faults.Bytes:     "reset frame-cut black-hole latency slicing bandwidth",
	} {
		powers := everyPower &^ lacking
		if got := strings.Join(leftOut(newMenu(t, "all"), faults.Traits{Scalable: true, Powers: powers}), " "); got != want {
			t.Errorf("all leaves out %q, want %q", got, want)
		}
		for kind := range strings.FieldsSeq(want) {
			if err := powers.Admit(newMenu(t, "crash", kind).Named()...); err == nil || !strings.Contains(err.Error(), kind+" needs") {
				t.Errorf("naming %s gave %v", kind, err)
			}
		}
	}
}

func TestMenus(t *testing.T) {
	const onRequest = "late add-partition compact delete-records"
	sturdy := faults.Traits{Scalable: true, SkipsAborted: true}
	every := strings.Join(faults.Kinds(), " ")
	for _, c := range []struct {
		names   string
		traits  faults.Traits
		leftOut string
	}{
		{"", sturdy, onRequest},
		{"default", sturdy, onRequest},
		{"", faults.Traits{Scalable: true, Unfenced: true}, "aborted-input zombie open-input " + onRequest},
		{"default LATE", sturdy, strings.TrimPrefix(onRequest, "late ")},
		{"All", faults.Traits{Scalable: true, Unfenced: true}, ""},
		{"all", faults.Traits{}, "zombie scale-out"},
		{"none", sturdy, every},
		{"crash", sturdy, strings.TrimPrefix(every, "crash ")},
	} {
		menu := newMenu(t, strings.Fields(c.names)...)
		c.traits.Powers = everyPower
		if got := strings.Join(leftOut(menu, c.traits), " "); got != c.leftOut || menu.Empty() != (c.names == "none") {
			t.Errorf("%q for %+v leaves out %q, want %q", c.names, c.traits, got, c.leftOut)
		}
	}
	if _, err := faults.NewMenu([]string{"crash", "boom"}); err == nil || !strings.Contains(err.Error(), `"boom": use one of crash`) {
		t.Errorf("got %v, want the unknown kind and the choices", err)
	}
}

func TestOnlyPossibleErrorsAreOfferedForAWrite(t *testing.T) {
	for want, step := range map[string]history.Step{
		"before before before during during": {},
		"before before":                      {WeakAcks: true},
		"":                                   {WeakAcks: true, NoAcks: true},
	} {
		step.Class, step.N = history.Produce, 1
		var phases []string
		for _, fault := range newMenu(t, "error").At(&step, faults.Traits{}) {
			phases = append(phases, string(fault.When))
		}
		if got := strings.Join(phases, " "); got != want {
			t.Errorf("got errors %q, want %q", got, want)
		}
	}
}

func TestAllows(t *testing.T) {
	const long = "delay before produce 1 for 35s"
	one, two := faults.Traits{Instances: 1, Unfenced: true}, faults.Traits{Instances: 2, Unfenced: true}
	for _, c := range []struct {
		menu, schedule string
		traits         faults.Traits
		want           bool
	}{
		{"default", long + ",crash during produce 1", one, true},
		{"default", long + ",crash before produce 1", one, false},
		{"default", long + ",scale-out at idle 1", one, false},
		{"default", long, two, false},
		{"default", "delay before produce 1 for 2s", two, true},
		{"default", long, faults.Traits{Instances: 2}, true},
		{"all", long, two, true},
	} {
		if newMenu(t, c.menu).Allows(faults.MustParse(strings.Split(c.schedule, ",")...), c.traits) != c.want {
			t.Errorf("%+v: got the opposite", c)
		}
	}
}
