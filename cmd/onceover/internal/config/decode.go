package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"

	"github.com/onceover-dev/onceover/harness"
)

// These stop aliases that multiply a small file.
const (
	maxValues  = 100_000
	maxText    = 8 * maxBytes
	maxEntries = 10_000
)

// A decoder fills a File from YAML nodes. The library's own would speak of Go
// types, drop nulls from lists and read 010 as eight.
type decoder struct{ values, text int }

func at(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", node.Line, fmt.Errorf(format, args...))
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

func (d *decoder) decode(node *yaml.Node, key string, into reflect.Value) error {
	if d.values++; d.values > maxValues {
		return at(node, "the file passes the limit of %d values", maxValues)
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if d.text += len(node.Value); d.text > maxText {
		return at(node, "with its aliases, the file passes the limit of %d MiB", maxText>>20)
	}
	if tag := node.ShortTag(); !strings.HasPrefix(tag, "!!") || tag == "!!binary" {
		return at(node, "the tag %s is not supported: put the value in quotes", tag)
	}
	switch into.Kind() {
	case reflect.Slice:
		return d.list(node, key, into)
	case reflect.Map:
		return d.variables(node, key, into)
	case reflect.Struct:
		if output, ok := reflect.TypeAssert[*Output](into.Addr()); ok && node.Kind == yaml.ScalarNode {
			return scalar(node, key, &output.Topic)
		}
		return d.settings(node, key, into)
	}
	return scalar(node, key, into.Addr().Interface())
}

func (d *decoder) list(node *yaml.Node, key string, into reflect.Value) error {
	items := node.Content
	switch {
	case len(items) > maxEntries:
		return at(node, "%s passes the limit of %d entries", key, maxEntries)
	case node.Kind == yaml.SequenceNode || isNull(node):
	case node.Kind == yaml.ScalarNode && slices.Contains([]string{"command", "reset", "dump"}, key):
		words := strings.Fields(node.Value)
		if len(words) == 0 || strings.ContainsAny(node.Value, `'"`) || !(&harness.Command{Args: words}).Discreet() {
			words = []string{"PROGRAM", "ARGUMENT"}
		}
		return at(node, `%s must be a list of words, since no shell splits it: write %[1]s: ["%s"]`, key, strings.Join(words, `", "`))
	case node.Kind == yaml.ScalarNode && into.Type().Elem().Kind() == reflect.String && !strings.ContainsAny(node.Value, ", "):
		items = []*yaml.Node{node} // as in "faults: none"
	default:
		return at(node, `%s must be a list: write [a, b], or begin each entry with "- "`, key)
	}
	for i, item := range items {
		into.Set(reflect.Append(into, reflect.Zero(into.Type().Elem())))
		if err := d.decode(item, key, into.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) variables(node *yaml.Node, key string, into reflect.Value) error {
	if isNull(node) {
		return nil
	}
	into.Set(reflect.MakeMap(into.Type()))
	return eachPair(node, key, "NAME", func(name, value *yaml.Node) error {
		if name.Value == "" || name.Value == "<<" || strings.ContainsAny(name.Value, "=\x00") {
			word, _, _ := strings.Cut(name.Value, "=") // the rest may be a secret
			return at(name, `%q cannot name a variable as it stands: write "NAME: value"`, word)
		}
		text := reflect.New(into.Type().Elem()).Elem()
		err := d.decode(value, key+"."+name.Value, text)
		into.SetMapIndex(reflect.ValueOf(name.Value), text)
		return err
	})
}

func (d *decoder) settings(node *yaml.Node, key string, into reflect.Value) error {
	keys := keysOf(into.Type())
	return eachPair(node, key, keys[0], func(name, value *yaml.Node) error {
		field := slices.Index(keys, name.Value)
		if field < 0 {
			return at(name, "there is no key %q in %s: the nearest is %q (its keys are %s)", name.Value, key, nearest(name.Value, keys), strings.Join(keys, ", "))
		}
		return d.decode(value, name.Value, into.Field(field))
	})
}

func eachPair(node *yaml.Node, key, example string, visit func(name, value *yaml.Node) error) error {
	if node.Kind != yaml.MappingNode {
		return at(node, `%s must hold keys with values, as in "%s: ..."`, key, example)
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		name := pair[0]
		if name.Kind != yaml.ScalarNode {
			return at(name, "a key must be a plain word")
		}
		if first, repeated := lines[name.Value]; repeated {
			return at(name, "%q was already given on line %d: keep one", name.Value, first)
		}
		lines[name.Value] = name.Line
		if err := visit(name, pair[1]); err != nil {
			return err
		}
	}
	return nil
}

func keysOf(settings reflect.Type) (keys []string) {
	for field := range settings.Fields() {
		keys = append(keys, field.Tag.Get("yaml"))
	}
	return keys
}

func nearest(wrong string, keys []string) string {
	wrong = strings.ToLower(wrong)
	return slices.MinFunc(keys, func(a, b string) int {
		return levenshtein.ComputeDistance(wrong, a) - levenshtein.ComputeDistance(wrong, b)
	})
}
