package properties

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/onceover-dev/onceover/properties/history"
)

const (
	keyPart    = "@key"
	headerPart = "@header:"
)

// A Mark stands for all the records that a rule takes for the same. It is a hash
// under a seed of this process, so two others share one only by chance, 1 in 2^64.
type Mark uint64

// These begin the marks of things that have no bytes, or the same bytes as others.
const (
	nullMark Mark = iota
	identityMark
	stringMark
	literalMark
	arrayMark
	objectMark
)

var markSeed = maphash.MakeSeed()

func markBytes(data []byte) Mark { return Mark(maphash.Bytes(markSeed, data)) }

func (m Mark) then(next Mark) Mark { return Mark(maphash.Comparable(markSeed, [2]Mark{m, next})) }

// Mark is that of a table's key, of a record's identity, or else of its key and value.
func (r Rule) Mark(record history.Record) Mark {
	if r.Table {
		return markValue(record.Key, nil)
	}
	if identity, ok := r.identity(record); ok {
		return identityMark.then(identity)
	}
	if slices.Contains(r.Ignore, keyPart) {
		record.Key = nil
	}
	return markValue(record.Key, nil).then(markValue(record.Value, r.Ignore))
}

// markValue keeps null apart from empty, and takes JSON for what it says.
func markValue(value []byte, ignore []string) Mark {
	if value == nil {
		return nullMark
	}
	if mark, isJSON := markJSON(value, ignore); isJSON {
		return mark
	}
	return markBytes(value)
}

// identity is false for a record that lacks the part, which is then compared whole.
func (r Rule) identity(record history.Record) (Mark, bool) {
	switch name, isHeader := strings.CutPrefix(r.Identity, headerPart); {
	case r.Identity == "":
		return 0, false
	case r.Identity == keyPart:
		return markBytes(record.Key), record.Key != nil
	case isHeader:
		for _, header := range slices.Backward(record.Headers) {
			if header.Key == name {
				return markBytes(header.Value), true
			}
		}
		return 0, false
	}
	return markField(record.Value, r.Identity)
}

// Identifies reports whether the record has the part that Identity names.
func (r Rule) Identifies(record history.Record) bool {
	_, ok := r.identity(record)
	return ok
}
