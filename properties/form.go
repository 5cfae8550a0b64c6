package properties

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/onceover-dev/onceover/properties/history"
)

const (
	keyPart    = "@key"
	headerPart = "@header:"
)

// appendField keeps null apart from empty, and a key's end from a value's start.
func appendField(to, field []byte) []byte {
	if field == nil {
		return append(to, 0)
	}
	return append(binary.AppendUvarint(to, uint64(len(field))+1), field...)
}

func appendBytes(to []byte, record history.Record) []byte {
	return appendField(appendField(to, record.Key), record.Value)
}

// form is equal for records that the rule takes for the same.
func (r Rule) form(record history.Record) string {
	if r.Table {
		return string(appendField(nil, canonical(record.Key, nil)))
	}
	if identity, ok := r.identity(record); ok {
		return "\xff" + string(identity)
	}
	if slices.Contains(r.Ignore, keyPart) {
		record.Key = nil
	}
	return string(appendField(appendField(nil, canonical(record.Key, nil)), canonical(record.Value, r.Ignore)))
}

// identity is false for a record that lacks the part, which is then compared whole.
func (r Rule) identity(record history.Record) ([]byte, bool) {
	switch name, isHeader := strings.CutPrefix(r.Identity, headerPart); {
	case r.Identity == "":
		return nil, false
	case r.Identity == keyPart:
		return record.Key, record.Key != nil
	case isHeader:
		for _, header := range slices.Backward(record.Headers) {
			if header.Key == name {
				return header.Value, true
			}
		}
		return nil, false
	}
	tree, ok := parseJSON(record.Value)
	for field := range strings.SplitSeq(r.Identity, ".") {
		object, _ := tree.(map[string]any)
		if tree, ok = object[field]; !ok {
			break
		}
	}
	identity, _ := json.Marshal(tree) // it was JSON a moment ago
	return identity, ok
}

// Identifies reports whether the record has the part that Identity names.
func (r Rule) Identifies(record history.Record) bool {
	_, ok := r.identity(record)
	return ok
}

func mayBeJSON(value []byte) bool {
	trimmed := bytes.TrimSpace(value)
	return len(trimmed) > 0 && (trimmed[0] == '{' || trimmed[0] == '[')
}

// parseJSON reads an object or an array. Numbers stay as written, so large ones stay exact.
func parseJSON(value []byte) (tree any, ok bool) {
	if !mayBeJSON(value) || !utf8.Valid(value) || !json.Valid(value) {
		return nil, false
	}
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	err := decoder.Decode(&tree)
	return tree, err == nil
}

// canonical makes JSON independent of spacing and of the order of its fields.
func canonical(value []byte, ignore []string) []byte {
	tree, ok := parseJSON(value)
	if !ok {
		return value
	}
	for _, path := range ignore {
		remove(tree, strings.Split(path, "."))
	}
	sorted, _ := json.Marshal(tree) // it was JSON a moment ago
	return sorted
}

// remove deletes a field. A path passes through an array to each of its elements.
func remove(tree any, path []string) {
	switch tree := tree.(type) {
	case []any:
		for _, element := range tree {
			remove(element, path)
		}
	case map[string]any:
		if len(path) == 1 {
			delete(tree, path[0])
		} else {
			remove(tree[path[0]], path[1:])
		}
	}
}

// eachLeaf visits the scalars of a JSON tree with their dotted paths.
func eachLeaf(tree any, path string, visit func(path string, leaf any)) {
	switch tree := tree.(type) {
	case []any:
		for _, element := range tree {
			eachLeaf(element, path, visit)
		}
	case map[string]any:
		for field, value := range tree {
			eachLeaf(value, strings.TrimPrefix(path+"."+field, "."), visit)
		}
	default:
		visit(path, tree)
	}
}
