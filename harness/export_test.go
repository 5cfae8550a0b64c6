package harness

import (
	"context"
	"fmt"

	"github.com/onceover-dev/onceover/reports"
)

// Itinerary surveys the processor as a shard does, and spells out the scenarios that it would play.
func Itinerary(ctx context.Context, spec Spec, shard Shard) (map[int]string, error) {
	c := &chaos{Plan: Plan{Shard: shard}}
	if err := c.add(spec, reports.Run{}); err != nil {
		return nil, err
	}
	m := c.campaigns[0]
	if ok, err := m.survey(ctx); !ok {
		return nil, fmt.Errorf("the survey failed: %w", err)
	}
	m.route = m.newRoute(shard)
	scenarios := map[int]string{}
	for at := range m.stops(ctx, func() bool { return true }) {
		encoded, err := Case{Scenario: at.scenario}.encode()
		if err != nil {
			return nil, err
		}
		scenarios[at.number] = string(encoded)
	}
	return scenarios, nil
}

// PrimeFranzGo must be called before a test makes a bubble of its own.
var PrimeFranzGo = primeFranzGo
