//go:build synctests

package processors_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors"
	"github.com/onceover-dev/onceover/processors/delivery"
	"github.com/onceover-dev/onceover/processors/uppercase"
	"github.com/onceover-dev/onceover/processors/wordcount"
	"github.com/onceover-dev/onceover/properties"
)

func sound() []processors.Processor {
	return slices.DeleteFunc(processors.All(), func(p processors.Processor) bool { return p.Breaks != "" || strings.HasPrefix(p.Name, "fixed/") })
}

// ONCEOVER_SOAK is a number of scenarios to share among the sound processors.
func TestSoundProcessorsHold(t *testing.T) {
	total, _ := strconv.Atoi(os.Getenv("ONCEOVER_SOAK"))
	for _, p := range sound() {
		t.Run(p.Name, func(t *testing.T) {
			p.Scenarios, p.Cases = (total+len(sound())-1)/len(sound()), t.TempDir()
			harness.Check(t, p.Spec)
		})
	}
}

func TestWeakerVariantsAreCaughtBeyondTheirGuarantee(t *testing.T) {
	for _, family := range []string{"uppercase", "elevation", "positions", "oddsum", "wordcount"} {
		for variant, kind := range map[properties.Guarantee]properties.Kind{properties.AtMostOnce: properties.Lost, properties.AtLeastOnce: properties.Duplicated} {
			for _, guarantee := range []properties.Guarantee{properties.AtMostOnce, properties.AtLeastOnce, properties.ExactlyOnce} {
				p := named(t, family+"/"+string(variant))
				if p.Outputs[0].Fold != nil {
					kind = properties.WrongAggregate
				}
				if p.Guarantee = guarantee; guarantee != variant {
					t.Run(p.Name+" as "+string(guarantee), func(t *testing.T) { violated(t, p.Spec, kind) })
				}
			}
		}
	}
}

func TestExactlyOnceVariantsKeepTheWeakerGuarantees(t *testing.T) {
	for _, family := range []string{"uppercase", "elevation", "positions", "oddsum", "wordcount"} {
		for _, guarantee := range []properties.Guarantee{properties.AtMostOnce, properties.AtLeastOnce} {
			t.Run(family+" as "+string(guarantee), func(t *testing.T) {
				p := named(t, family+"/exactly-once")
				p.Guarantee, p.Scenarios, p.Cases = guarantee, 150, t.TempDir()
				harness.Check(t, p.Spec)
			})
		}
	}
}

func TestAggregatesWithTheirOwnRunAsReference(t *testing.T) {
	for _, family := range []string{"positions", "oddsum", "wordcount"} {
		t.Run(family, func(t *testing.T) {
			spec := func(variant string) harness.Spec {
				p := named(t, family+variant)
				p.Outputs, p.Guarantee = []harness.Output{{Name: p.Outputs[0].Name, Table: true}}, properties.ExactlyOnce
				p.Cases = t.TempDir()
				return p.Spec
			}
			harness.Check(t, spec("/exactly-once"))
			if v := violated(t, spec("/at-least-once"), properties.WrongAggregate); !strings.Contains(v.Findings[0], "over") {
				t.Errorf("want an over-count, got %q", v.Findings)
			}
		})
	}
}

func TestEachGroupProtocol(t *testing.T) {
	eager, serverSide := kgo.Balancers(kgo.RangeBalancer()), kgo.ServerSideBalancer()
	for name, protocol := range map[string]struct {
		opts   []kgo.Opt
		static bool
		old    bool
	}{
		"eager":            {opts: []kgo.Opt{eager}},
		"KIP-848":          {opts: []kgo.Opt{serverSide}},
		"static":           {static: true},
		"static KIP-848":   {opts: []kgo.Opt{serverSide}, static: true},
		"old transactions": {old: true},
	} {
		for processor, parts := range map[string]struct {
			loop delivery.Loop
			app  func(...kgo.Opt) delivery.App
		}{
			"uppercase/at-most-once":  {delivery.AtMostOnce, uppercase.App},
			"uppercase/at-least-once": {delivery.AtLeastOnce, uppercase.App},
			"wordcount/exactly-once":  {delivery.ExactlyOnce, wordcount.Count.App},
		} {
			t.Run(name+" "+processor, func(t *testing.T) {
				spec := named(t, processor).Spec
				spec.OldTransactions, spec.Cases = protocol.old, t.TempDir()
				spec.Run = func(ctx context.Context, env harness.Env) error {
					opts := append(env.KgoOpts(), protocol.opts...)
					if protocol.static {
						opts = append(opts, kgo.InstanceID(fmt.Sprint("member-", env.Index)))
					}
					return parts.loop(ctx, parts.app(env.KgoOpts()...), env.Index, opts...)
				}
				equal(t, "instances", harness.Check(t, spec).Instances, []int{1, 2})
			})
		}
	}
}
