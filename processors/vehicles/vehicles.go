// Package vehicles works on vehicle positions: it converts their elevations,
// counts them by vehicle, or does both.
package vehicles

import (
	"context"
	"encoding/json"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/processors/aggregate"
	"github.com/onceover-dev/onceover/processors/delivery"
	"github.com/onceover-dev/onceover/processors/serde"
)

// The topics.
const (
	Input      = "vehicle-positions"
	Elevations = "vehicle-feet-elevations"
	Counts     = "vehicle-position-counts"
)

const feetPerMetre = 3.28084

// A Position is an input event. Its elevation is in metres.
type Position struct {
	VehicleID int32   `json:"vehicleId"`
	Latitude  float64 `json:"latitude"`
	Longitude float64 `json:"longitude"`
	Elevation float64 `json:"elevation"`
}

// InFeet returns the key and the value of a position's elevation.
func InFeet(position []byte) (key, value []byte, err error) {
	var p Position
	err = json.Unmarshal(position, &p)
	return serde.Encode(p.VehicleID), serde.Encode(p.Elevation * feetPerMetre), err
}

func elevation(_ context.Context, position *kgo.Record) ([]*kgo.Record, error) {
	key, value, err := InFeet(position.Value)
	return []*kgo.Record{{Topic: Elevations, Key: key, Value: value}}, err
}

// Elevation converts each elevation to feet.
func Elevation(...kgo.Opt) delivery.App {
	return delivery.App{Group: "elevation", Topics: []string{Input}, Handle: elevation}
}

// Positions counts the positions of each vehicle.
var Positions = aggregate.Aggregate{
	Group: "positions", Input: Input, Output: Counts, Cached: true, Add: serde.Add[int64],
	Terms: func(position []byte) ([]aggregate.Term, error) {
		key, _, err := InFeet(position)
		return []aggregate.Term{{Key: key, Amount: serde.Encode(int64(1))}}, err
	},
}

// Both does the work of Elevation and of Positions.
func Both(opts ...kgo.Opt) delivery.App {
	app := Positions.App(opts...)
	count := app.Handle
	app.Handle = func(ctx context.Context, record *kgo.Record) ([]*kgo.Record, error) {
		output, err := count(ctx, record)
		if err != nil || record.Topic != Input {
			return output, err
		}
		converted, err := elevation(ctx, record)
		return append(output, converted...), err
	}
	return app
}
