package schema

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func (d *drawer) object(all parts, depth, try int) (any, error) {
	required, named := map[string]bool{}, map[string]bool{}
	for _, s := range all {
		for _, name := range s.Required {
			required[name], named[name] = true, true
		}
		for name := range s.Properties {
			named[name] = true
		}
	}
	least, most := all.counts(func(s *jsonschema.Schema) (_, _ *int) { return s.MinProperties, s.MaxProperties })
	object := map[string]any{}
	add := func(name string) error {
		value, err := d.value(all.property(name), depth+1)
		if err == nil {
			object[name] = value
		} else if required[name] || errors.Is(err, errUnsupported) {
			return err
		}
		return nil
	}
	// Many schemas list no required fields, though their readers need them all.
	// After a refusal, fewer optional fields are likelier to fit.
	full := try == 0 && len(required) == 0
	for _, name := range slices.Sorted(maps.Keys(named)) {
		if required[name] || len(object) < least || !d.lean(depth) && (full || d.IntN(4+try) < 3) {
			if err := add(name); err != nil {
				return nil, err
			}
		}
	}
	if len(named) == 0 && !d.lean(depth) {
		least = max(least, min(most, 1+d.IntN(2)))
	}
	for spare := tries; len(object) < least && spare > 0; {
		before := len(object)
		if err := add(d.propertyName(all, depth)); err != nil {
			return nil, err
		}
		if len(object) == before {
			spare--
		}
	}
	return object, nil
}

// propertyName invents a name for an object that is used as a map.
func (d *drawer) propertyName(all parts, depth int) string {
	for _, s := range all {
		if s.PropertyNames != nil {
			value, _ := d.value(parts{s.PropertyNames}, depth+1) // a bad name fails the object
			if name, ok := value.(string); ok {
				return name
			}
		}
		if patterns := sortedPatterns(s); len(patterns) > 0 {
			name, _ := d.matching(pick(d, patterns).String(), 0, 8) // as above
			return name
		}
	}
	return d.word()
}

// sortedPatterns fixes the order, so that a seed always gives the same value.
func sortedPatterns(s *jsonschema.Schema) []jsonschema.Regexp {
	return slices.SortedFunc(maps.Keys(s.PatternProperties), func(a, b jsonschema.Regexp) int { return strings.Compare(a.String(), b.String()) })
}

func (all parts) property(name string) (of parts) {
	for _, s := range all {
		before := len(of)
		if property := s.Properties[name]; property != nil {
			of = append(of, property)
		}
		for _, pattern := range sortedPatterns(s) {
			if pattern.MatchString(name) {
				of = append(of, s.PatternProperties[pattern])
			}
		}
		if other, ok := s.AdditionalProperties.(*jsonschema.Schema); ok && len(of) == before {
			of = append(of, other)
		}
	}
	return of
}

func (d *drawer) array(all parts, depth int) (any, error) {
	least, most := all.counts(func(s *jsonschema.Schema) (_, _ *int) { return s.MinItems, s.MaxItems })
	if least > maxSteps {
		return nil, errTooLarge
	}
	length := least
	if !d.lean(depth) {
		length = max(least, 1) + d.IntN(3)
	}
	unique := false
	for _, s := range all {
		unique = unique || s.UniqueItems
		if tuple, _ := itemsOf(s); len(tuple) > 0 {
			length = max(least, len(tuple))
		}
	}
	array := []any{}
	for spare := tries * length; len(array) < min(length, most) && spare > 0; spare-- {
		value, err := d.value(all.item(len(array)), depth+1)
		switch {
		case err != nil && (len(array) < least || errors.Is(err, errUnsupported)):
			return nil, err
		case err != nil:
			return array, nil
		case !unique || !slices.ContainsFunc(array, func(other any) bool { return reflect.DeepEqual(other, value) }):
			array = append(array, value)
		}
	}
	return array, nil
}

func (all parts) item(index int) (of parts) {
	for _, s := range all {
		if tuple, rest := itemsOf(s); index < len(tuple) {
			of = append(of, tuple[index])
		} else if rest != nil {
			of = append(of, rest)
		}
		if s.Contains != nil && (index == 0 || s.MinContains != nil && index < *s.MinContains) {
			of = append(of, s.Contains)
		}
	}
	return of
}

// itemsOf reads the spellings of every draft.
func itemsOf(s *jsonschema.Schema) (tuple parts, rest *jsonschema.Schema) {
	switch items := s.Items.(type) {
	case *jsonschema.Schema:
		return nil, items
	case []*jsonschema.Schema:
		rest, _ = s.AdditionalItems.(*jsonschema.Schema)
		return items, rest
	}
	return s.PrefixItems, s.Items2020
}
