package faults

import (
	"slices"

	"github.com/onceover-dev/onceover/properties/history"
)

// requestLost cuts the connection before the broker sees the request.
var requestLost = kind{
	name:   "request-lost",
	steps:  slices.DeleteFunc(slices.Clone(requestSteps), func(c history.Class) bool { return c == history.Fetch }),
	phases: before,
	fire:   func(f *firing) { f.x.Drop() },
}
