package schema

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	// tries is how often one part of a value is drawn before its parent is.
	tries = 12
	// maxSteps bounds the work on one value, since tries multiply with nesting.
	maxSteps = 10_000
	maxDepth = 32
	// Past either of these nothing optional is drawn, so that recursive schemas end.
	leanDepth = 6
	leanSteps = 500
)

var (
	errUnsupported = errors.New("is not supported")
	errTooLarge    = fmt.Errorf("a value would pass the limit of %d parts, %d levels or the size of a record", maxSteps, maxDepth)
)

// parts are schemas that one value must fit all at once.
type parts []*jsonschema.Schema

// A drawer builds one value from the keywords that it knows. The validator has
// the last word on each piece, which covers the other keywords.
type drawer struct {
	*rand.Rand
	steps int
	// room is how many more characters strings may take.
	room int
}

func (d *drawer) lean(depth int) bool { return depth >= leanDepth || d.steps > leanSteps }

func pick[T any](d *drawer, from []T) T { return from[d.IntN(len(from))] }

func (d *drawer) value(all parts, depth int) (value any, err error) {
	if all.spread(0, nil) > maxSpread {
		return nil, errSpread
	}
	for try := range tries {
		if d.steps++; d.steps > maxSteps || depth > maxDepth {
			if err == nil {
				err = errTooLarge
			}
			break
		}
		if value, err = d.candidate(all, depth, try); err == nil {
			err = all.validate(value)
		}
		if err == nil || errors.Is(err, errUnsupported) {
			break
		}
	}
	if err != nil {
		if examples := all.examples(); len(examples) > 0 {
			return pick(d, examples), nil
		}
	}
	return value, err
}

func (d *drawer) candidate(all parts, depth, try int) (any, error) {
	flat := d.expand(nil, all...)
	for _, s := range flat {
		switch {
		case s.DynamicRef != nil || s.RecursiveRef != nil:
			return nil, fmt.Errorf("%s: a dynamic or recursive reference %w: use $ref", place(s), errUnsupported)
		case s.Const != nil:
			return *s.Const, nil
		case s.Enum != nil && len(s.Enum.Values) > 0:
			return pick(d, s.Enum.Values), nil
		}
	}
	types := flat.types()
	if len(types) == 0 {
		return nil, fmt.Errorf("%s: its types have nothing in common", place(flat[0]))
	}
	// Null is the rare case, except where it ends a recursion.
	if len(types) > 1 && !d.lean(depth) && d.IntN(4) > 0 {
		types = slices.DeleteFunc(types, func(name string) bool { return name == "null" })
	}
	kind := pick(d, types)
	switch kind {
	case "object":
		return d.object(flat, depth, try)
	case "array":
		return d.array(flat, depth)
	}
	// Examples alone would make all events alike.
	if examples := flat.examples(); len(examples) > 0 && d.IntN(3) == 0 {
		return pick(d, examples), nil
	}
	switch kind {
	case "string":
		value, err := d.text(flat, try)
		if examples := flat.examples(); err != nil && len(examples) > 0 {
			return pick(d, examples), nil
		}
		return value, err
	case "integer", "number":
		return d.number(flat, kind == "integer")
	case "boolean":
		return d.IntN(2) == 0, nil
	}
	return nil, nil
}

// expand adds each schema with those that it refers to, choosing one branch of each alternative.
func (d *drawer) expand(flat parts, more ...*jsonschema.Schema) parts {
	for _, s := range more {
		if s == nil || slices.Contains(flat, s) {
			continue
		}
		flat = d.expand(d.expand(append(flat, s), s.Ref), s.AllOf...)
		for _, branches := range []parts{s.AnyOf, s.OneOf} {
			if len(branches) > 0 {
				flat = d.expand(flat, pick(d, branches))
			}
		}
		if s.If != nil {
			flat = d.expand(flat, pick(d, []parts{{s.If, s.Then}, {s.Else}})...)
		}
	}
	return flat
}

func (all parts) validate(value any) error {
	for _, s := range all {
		if err := s.Validate(value); err != nil {
			return err
		}
	}
	return nil
}

// examples leaves out those that do not fit.
func (all parts) examples() (valid []any) {
	for _, s := range all {
		for _, example := range s.Examples {
			if all.validate(example) == nil {
				valid = append(valid, example)
			}
		}
	}
	return valid
}

// types lists what all the parts allow or, if none names a type, what their keywords suggest.
func (all parts) types() []string {
	allowed := []string{"object", "array", "string", "number", "integer", "boolean", "null"}
	stated, suggested := false, "string"
	for _, s := range all {
		switch {
		case s.Types != nil:
			names := s.Types.ToStrings()
			if slices.Contains(names, "number") {
				names = append(names, "integer")
			}
			stated, allowed = true, slices.DeleteFunc(allowed, func(name string) bool { return !slices.Contains(names, name) })
		case s.Properties != nil || s.Required != nil:
			suggested = "object"
		case s.Items != nil || s.Items2020 != nil || s.PrefixItems != nil:
			suggested = "array"
		case s.Minimum != nil || s.Maximum != nil || s.ExclusiveMinimum != nil || s.ExclusiveMaximum != nil || s.MultipleOf != nil:
			suggested = "number"
		}
	}
	if !stated {
		return []string{suggested}
	}
	return allowed
}

// counts gives the tightest of the parts' bounds on a length.
func (all parts) counts(bounds func(*jsonschema.Schema) (least, most *int)) (least, most int) {
	most = 1 << 30
	for _, s := range all {
		low, high := bounds(s)
		if low != nil {
			least = max(least, *low)
		}
		if high != nil {
			most = min(most, *high)
		}
	}
	return least, most
}

func place(s *jsonschema.Schema) string { return s.Location[strings.LastIndex(s.Location, "#"):] }
