package schema

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

var words = strings.Fields(`amber birch cedar delta ember fern grove heron iris juniper kelp lotus maple nectar olive pine
	quartz river sage tulip umber violet willow yarrow zinc acorn brook coral dune elm flint gale`)

func (d *drawer) word() string { return pick(d, words) + strconv.Itoa(d.IntN(100)) }

func (d *drawer) text(all parts, try int) (any, error) {
	least, most := all.counts(func(s *jsonschema.Schema) (_, _ *int) { return s.MinLength, s.MaxLength })
	if least > most {
		return nil, fmt.Errorf("%s: minLength is more than maxLength", place(all[0]))
	}
	if d.room -= least; d.room < 0 {
		return nil, errTooLarge
	}
	var patterns []string
	for _, s := range all {
		if s.Pattern != nil {
			patterns = append(patterns, s.Pattern.String())
		}
	}
	// With both a format and a pattern, either may be the stricter.
	for _, s := range all {
		if s.Format == nil || len(patterns) > 0 && try%2 == 1 {
			continue
		}
		if value, known := d.formatted(s.Format.Name); known {
			return value, nil
		}
		if len(patterns) == 0 {
			return nil, fmt.Errorf(`%s: the format %q %w: add "examples" or a "pattern"`, place(s), s.Format.Name, errUnsupported)
		}
	}
	if len(patterns) > 0 {
		return d.matching(pick(d, patterns), least, most)
	}
	value := []byte(d.word())
	for len(value) < least {
		value = append(value, d.word()...)
	}
	return string(value[:min(len(value), most)]), nil
}

func (d *drawer) formatted(format string) (value string, known bool) {
	moment := time.Date(2024, 1, 1, 0, 0, d.IntN(366*24*60*60), 0, time.UTC)
	switch format {
	case "uuid":
		return fmt.Sprintf("%08x-%04x-4%03x-a%03x-%012x", d.Uint32(), d.IntN(1<<16), d.IntN(1<<12), d.IntN(1<<12), d.Int64N(1<<48)), true
	case "date-time":
		return moment.Format(time.RFC3339), true
	case "date":
		return moment.Format(time.DateOnly), true
	case "time":
		return moment.Format("15:04:05Z"), true
	case "duration":
		return fmt.Sprintf("PT%dM", 1+d.IntN(600)), true
	// Names and addresses come from the ranges that are reserved for examples.
	case "email":
		return d.word() + "@example.com", true
	case "hostname":
		return d.word() + ".example.com", true
	case "uri", "iri", "uri-reference", "iri-reference":
		return "https://example.com/" + d.word(), true
	case "ipv4":
		return fmt.Sprintf("192.0.2.%d", 1+d.IntN(254)), true
	case "ipv6":
		return fmt.Sprintf("2001:db8::%x", 1+d.IntN(0xffff)), true
	}
	return "", false
}
