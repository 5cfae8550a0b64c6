// Package properties judges a history against a delivery guarantee. Its
// checkers are pure functions: they know no Kafka, no clock and no processor.
package properties

import (
	"fmt"
	"strings"
)

// A Guarantee says how often each expected output may appear.
type Guarantee string

// The three guarantees.
const (
	AtMostOnce  Guarantee = "at-most-once"
	AtLeastOnce Guarantee = "at-least-once"
	ExactlyOnce Guarantee = "exactly-once"
)

// ParseGuarantee reads a guarantee's name, in any letter case.
func ParseGuarantee(name string) (Guarantee, error) {
	switch g := Guarantee(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-")); g {
	case AtMostOnce, AtLeastOnce, ExactlyOnce:
		return g, nil
	}
	return "", fmt.Errorf("there is no guarantee %q: use %s, %s or %s", name, AtMostOnce, AtLeastOnce, ExactlyOnce)
}

func (g Guarantee) allowsLoss() bool       { return g == AtMostOnce }
func (g Guarantee) allowsDuplicates() bool { return g == AtLeastOnce }

// A Kind is a sort of violation. It is all that two failures must share to
// count as the same.
type Kind string

// The kinds of violation.
const (
	CrashLoop      Kind = "crash-loop"
	Unexpected     Kind = "unexpected"
	Lost           Kind = "lost"
	Stalled        Kind = "stalled"
	Duplicated     Kind = "duplicated"
	WrongAggregate Kind = "wrong-aggregate"
	Reordered      Kind = "reordered"
)

// gravity puts first the kind that best describes a run with several.
var gravity = []Kind{CrashLoop, Unexpected, Lost, Stalled, Duplicated, WrongAggregate, Reordered}
