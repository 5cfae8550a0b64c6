package faults

import (
	"errors"

	"github.com/onceover-dev/onceover/properties/history"
)

var errSink = errors.New("onceover: the sink failed")

// sinkFailure makes a side effect return an error, before or after it took hold.
var sinkFailure = kind{
	name:   "sink-failure",
	steps:  []history.Class{history.Effect},
	phases: eitherSide,
	fire:   func(f *firing) { f.x.Fail(errSink) },
}
