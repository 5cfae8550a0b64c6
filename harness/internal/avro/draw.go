package avro

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/twmb/avro"
)

const (
	// Past shallow, a value takes the quickest way to its end. One that passes deepest has none.
	shallow, deepest = 4, 32
	mostValues       = 100_000
)

var firstDay = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

type drawer struct {
	*Schema
	*rand.Rand
	values int
	err    error
}

// Draw returns the JSON of a value that depends only on the seed. Numbers are
// positive and small, so that sums move one way and do not overflow.
func (s *Schema) Draw(seed uint64) ([]byte, error) {
	d := drawer{Schema: s, Rand: rand.New(rand.NewPCG(seed, 0))}
	value := d.value(s.root, 0)
	if text, ok := value.(string); ok && isText(s.root) {
		return []byte(text), nil
	}
	encoded, _ := marshal(value) // it holds only JSON's types
	if d.err == nil {
		_, d.err = s.Encode(encoded)
	}
	return encoded, d.err
}

func (d *drawer) value(node *avro.SchemaNode, depth int) any {
	choices := d.choices(node)
	if d.values++; depth > deepest || d.values > mostValues || len(choices) == 0 {
		d.err = errors.New("no value of it ends soon enough to be drawn: give events for it")
		return nil
	}
	isNull := func(n *avro.SchemaNode) bool { return n.Type == "null" }
	if slices.ContainsFunc(choices, isNull) && (len(choices) == 1 || depth > shallow || d.IntN(4) == 0) {
		return nil
	}
	choices = slices.DeleteFunc(choices, isNull)
	choice := choices[d.IntN(len(choices))]
	if len(choices) > 1 {
		return map[string]any{fullName(choice): d.of(choice, depth)} // plain JSON would not say which
	}
	return d.of(choice, depth)
}

func (d *drawer) of(node *avro.SchemaNode, depth int) any {
	if value := d.logical(node); value != nil {
		return value
	}
	elements := 0
	if depth <= shallow {
		elements = 1 + d.IntN(3)
	}
	object := map[string]any{}
	switch node.Type {
	case "boolean":
		return d.IntN(2) == 0
	case "int":
		return 1 + d.IntN(9_999)
	case "long":
		return 1 + d.IntN(999_999)
	case "float", "double":
		return float64(1+d.IntN(39_999)) / 4 // exact in binary, so sums do not depend on their order
	case "string", "bytes":
		return d.word(6 + d.IntN(3))
	case "fixed":
		d.values += node.Size / 10 // so that they end at about the size of a record
		return d.word(min(node.Size, maxFileBytes))
	case "enum":
		if len(node.Symbols) == 0 {
			return nil
		}
		return node.Symbols[d.IntN(len(node.Symbols))]
	case "array":
		items := make([]any, elements)
		for i := range items {
			items[i] = d.value(node.Items, depth+1)
		}
		return items
	case "map":
		for range elements {
			object[d.word(5)] = d.value(node.Values, depth+1)
		}
	}
	for i := range node.Fields {
		object[node.Fields[i].Name] = d.value(&node.Fields[i].Type, depth+1)
	}
	return object
}

func (d *drawer) logical(node *avro.SchemaNode) any {
	switch {
	case !node.OkLogicalType():
	case node.LogicalType == "decimal":
		units := 1 + d.Int64N(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(min(node.Precision, 6))), nil).Int64()-1)
		return json.Number(new(big.Rat).SetFrac(big.NewInt(units), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(node.Scale)), nil)).FloatString(node.Scale))
	case node.LogicalType == "big-decimal":
		return 1 + d.IntN(9_999)
	case node.LogicalType == "uuid":
		return fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", d.Uint32(), d.IntN(1<<16), d.IntN(1<<12), d.IntN(1<<12), d.Int64N(1<<48))
	case node.LogicalType == "date":
		return firstDay.AddDate(0, 0, d.IntN(365)).Format(time.DateOnly)
	case strings.Contains(node.LogicalType, "timestamp"):
		return firstDay.Add(time.Duration(d.IntN(86_400)) * time.Second).Format(time.RFC3339)
	}
	return nil
}

func (d *drawer) word(length int) string {
	letters := make([]byte, length)
	for i := range letters {
		letters[i] = byte('a' + d.IntN(26))
	}
	return string(letters)
}
