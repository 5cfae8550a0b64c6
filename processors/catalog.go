// Package processors is the catalog of reference processors, sound and faulty.
// The processors themselves are in its subpackages, and import nothing of the
// harness. Here each gets its events and its model.
package processors

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/delivery"
	"github.com/onceover-dev/onceover/properties"
)

// A Processor is a spec, with the guarantee that it claims.
type Processor struct {
	harness.Spec
	// Breaks is the violation of a faulty processor, and empty for a sound one.
	Breaks properties.Kind
	// About says in a line what it does, or what it does wrong.
	About string
}

// All lists the processors.
func All() []Processor {
	return slices.Concat(speeds(), uppercases(), vehicleProcessors(), oddSums(), wordCounts(), []Processor{taskPool(), txnProducer()}, mistakeProcessors())
}

// Named finds a processor, in any letter case.
func Named(name string) (Processor, error) {
	family, _, _ := strings.Cut(strings.ToLower(name), "/")
	var near []string
	for _, p := range All() {
		if strings.EqualFold(p.Name, name) {
			return p, nil
		}
		if strings.HasPrefix(p.Name, family+"/") {
			near = append(near, p.Name)
		}
	}
	if len(near) > 0 && len(near) < 8 {
		return Processor{}, fmt.Errorf("there is no processor %q: use one of %s", name, strings.Join(near, ", "))
	}
	return Processor{}, fmt.Errorf("there is no processor %q: \"onceover list\" shows them all", name)
}

func running(loop delivery.Loop, app func(...kgo.Opt) delivery.App) func(context.Context, harness.Env) error {
	return func(ctx context.Context, env harness.Env) error {
		return loop(ctx, app(env.KgoOpts()...), env.Index, env.KgoOpts()...)
	}
}

// variants gives an app each of the three delivery loops.
func variants(name, about string, spec harness.Spec, app func(...kgo.Opt) delivery.App) (all []Processor) {
	loops := []delivery.Loop{delivery.AtMostOnce, delivery.AtLeastOnce, delivery.ExactlyOnce}
	for i, guarantee := range []properties.Guarantee{properties.AtMostOnce, properties.AtLeastOnce, properties.ExactlyOnce} {
		spec.Name, spec.Guarantee, spec.Run = name+"/"+string(guarantee), guarantee, running(loops[i], app)
		all = append(all, Processor{Spec: spec, About: about})
	}
	return all
}
