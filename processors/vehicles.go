package processors

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/delivery"
	"github.com/onceover-dev/onceover/processors/vehicles"
	"github.com/onceover-dev/onceover/properties"
)

func drawPosition(t *rapid.T) vehicles.Position {
	hundredths := func(limit int, label string) float64 {
		return float64(rapid.IntRange(0, 100*limit).Draw(t, label)) / 100
	}
	return vehicles.Position{
		VehicleID: rapid.Int32Range(1, 6).Draw(t, "vehicle"),
		Latitude:  hundredths(90, "latitude"), Longitude: hundredths(180, "longitude"), Elevation: hundredths(4000, "elevation"),
	}
}

func vehicleProcessors() []Processor {
	input := harness.JSON(vehicles.Input, rapid.Custom(drawPosition))
	feet := harness.Output{Name: vehicles.Elevations, Model: func(position harness.Record) []harness.Record {
		key, value, err := vehicles.InFeet(position.Value)
		if err != nil {
			return nil
		}
		return []harness.Record{{Key: key, Value: value}}
	}}
	counts := aggregateSpec(vehicles.Positions, input)
	both := counts
	both.Name, both.Guarantee, both.Run = "vehicles", properties.ExactlyOnce, running(delivery.ExactlyOnce, vehicles.Both)
	both.Outputs = []harness.Output{feet, counts.Outputs[0]}
	return slices.Concat(
		variants("elevation", "converts elevations to feet", harness.Spec{Input: input, Outputs: []harness.Output{feet}}, vehicles.Elevation),
		variants("positions", "counts positions by vehicle, through a cache", counts, vehicles.Positions.App),
		[]Processor{{Spec: both, About: "elevation and positions in one"}},
	)
}
