// Package avro turns JSON into Avro in the Confluent wire format and back, and
// serves the schema registry that the format refers to.
package avro

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/avro"

	"github.com/onceover-dev/onceover/harness/internal/text"
)

const maxFileBytes = 1 << 20

var decimalText = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)

// A Schema is the content of an .avsc file.
type Schema struct {
	text  string
	codec *avro.Schema
	root  *avro.SchemaNode
	// named holds the records, enums and fixed types, by short and by full name.
	named map[string]*avro.SchemaNode
}

// Load reads a schema.
func Load(path string) (*Schema, error) {
	data, err := text.ReadFile(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("%s is not JSON: %w", path, text.Locate(data, err))
	}
	s, err := parse(string(data))
	if err != nil {
		return nil, fmt.Errorf("%s is not an Avro schema: %w", path, err)
	}
	return s, nil
}

func parse(source string) (*Schema, error) {
	codec, err := avro.Parse(source)
	if err != nil {
		return nil, err
	}
	s := &Schema{text: source, codec: codec, root: codec.Root(), named: map[string]*avro.SchemaNode{}}
	s.index(s.root)
	return s, nil
}

func fullName(node *avro.SchemaNode) string {
	if node.Name == "" {
		return node.Type
	}
	if strings.Contains(node.Name, ".") {
		return node.Name
	}
	return strings.TrimPrefix(node.Namespace+"."+node.Name, ".")
}

func (s *Schema) index(node *avro.SchemaNode) {
	if node == nil {
		return
	}
	if slices.Contains([]string{"record", "error", "enum", "fixed"}, node.Type) {
		name := fullName(node)
		s.named[name], s.named[name[strings.LastIndex(name, ".")+1:]] = node, node
	}
	for i := range node.Fields {
		s.index(&node.Fields[i].Type)
	}
	for i := range node.Branches {
		s.index(&node.Branches[i])
	}
	s.index(node.Items)
	s.index(node.Values)
}

// choices lists a union's branches, or else the type itself, with names resolved.
func (s *Schema) choices(node *avro.SchemaNode) (nodes []*avro.SchemaNode) {
	for i := range node.Branches {
		nodes = append(nodes, s.choices(&node.Branches[i])...)
	}
	if defined := s.named[node.Type]; defined != nil {
		return append(nodes, defined)
	} else if node.Type != "union" {
		return append(nodes, node)
	}
	return nodes
}

// Encode takes JSON, with unions plain or wrapped as Avro's tools write them.
// For a schema that takes a string, bare text will do, as in a key.
func (s *Schema) Encode(value []byte) ([]byte, error) {
	encoded, err := s.encodeJSON(value)
	if err == nil || !slices.ContainsFunc(s.choices(s.root), isText) {
		return encoded, err
	}
	return s.codec.Encode(string(value))
}

func isText(node *avro.SchemaNode) bool { return node.Type == "string" || node.Type == "enum" }

func (s *Schema) encodeJSON(value []byte) (_ []byte, err error) {
	if err := json.Unmarshal(value, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	if strings.Contains(s.text, "logicalType") {
		var tree any
		decoder := json.NewDecoder(bytes.NewReader(value))
		decoder.UseNumber()
		_ = decoder.Decode(&tree) // its syntax has been checked
		if value, err = json.Marshal(s.respell(s.root, tree)); err != nil {
			return nil, err
		}
	}
	var native any
	if err := s.codec.DecodeJSON(value, &native, avro.TaggedUnions(), avro.RejectUnknownKeys()); err != nil {
		return nil, errors.New(strings.TrimPrefix(strings.TrimPrefix(err.Error(), "avro json: "), "avro: "))
	}
	return s.codec.Encode(native)
}

// respell turns dates and decimals that are written as text into numbers. Avro's
// JSON would refuse the one, and take the characters of the other for bytes.
func (s *Schema) respell(node *avro.SchemaNode, value any) any {
	choices := s.choices(node)
	for _, choice := range choices {
		switch value := value.(type) {
		case string:
			if number, ok := logicalNumber(choice, value); ok && !slices.ContainsFunc(choices, isText) {
				return number
			}
		case []any:
			for i := 0; i < len(value) && choice.Items != nil; i++ {
				value[i] = s.respell(choice.Items, value[i])
			}
		case map[string]any:
			s.respellObject(choice, value, node.Type == "union")
		}
	}
	return value
}

func (s *Schema) respellObject(node *avro.SchemaNode, object map[string]any, inUnion bool) {
	for name, value := range object {
		field := slices.IndexFunc(node.Fields, func(f avro.SchemaField) bool { return f.Name == name })
		switch {
		case inUnion && len(object) == 1 && name == fullName(node):
			object[name] = s.respell(node, value)
		case field >= 0:
			object[name] = s.respell(&node.Fields[field].Type, value)
		case node.Values != nil:
			object[name] = s.respell(node.Values, value)
		}
	}
}

func logicalNumber(node *avro.SchemaNode, text string) (any, bool) {
	switch {
	case node.LogicalType == "decimal":
		return json.Number(text), decimalText.MatchString(text)
	case node.LogicalType != "date" && !strings.Contains(node.LogicalType, "timestamp"):
		return nil, false
	}
	codec, err := node.Schema()
	if err != nil {
		return nil, false
	}
	encoded, err := codec.Encode(text)
	number, _ := binary.Varint(encoded)
	return number, err == nil
}

func (s *Schema) unframe(value []byte) []byte {
	if _, payload, err := header.DecodeID(value); err == nil && s != nil {
		if decoded, ok := decode(s.codec, payload); ok {
			return decoded
		}
	}
	return value
}
