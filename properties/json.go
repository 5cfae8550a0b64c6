package properties

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// mayBeJSON passes over scalars, whose bytes say all that they mean.
func mayBeJSON(value []byte) bool {
	trimmed := bytes.TrimSpace(value)
	return len(trimmed) > 0 && (trimmed[0] == '{' || trimmed[0] == '[') && utf8.Valid(value)
}

// markJSON does not depend on spacing, escapes or the order of fields. It builds
// no tree, which would take ten times as long.
func markJSON(value []byte, ignore []string) (_ Mark, isJSON bool) {
	if !mayBeJSON(value) {
		return 0, false
	}
	d := jx.GetDecoder()
	defer jx.PutDecoder(d)
	d.ResetBytes(value)
	mark, err := markNext(d, ignore)
	return mark, err == nil && ended(d)
}

func ended(d *jx.Decoder) bool { return d.Skip() == io.EOF } //nolint:errorlint // a wrapped one is an end in the middle of a value

// markNext leaves numbers as written, so large ones stay exact.
func markNext(d *jx.Decoder, ignore []string) (mark Mark, err error) {
	switch d.Next() {
	case jx.Object:
		return markObject(d, ignore)
	case jx.Array:
		mark = arrayMark
		elements, err := d.ArrIter()
		for err == nil && elements.Next() {
			var element Mark
			element, err = markNext(d, ignore)
			mark = mark.then(element)
		}
		return mark, cmp.Or(err, elements.Err())
	case jx.String:
		text, err := d.StrBytes()
		return stringMark + markBytes(text), err
	default:
		literal, err := d.Raw()
		return literalMark + markBytes(literal), err
	}
}

func markObject(d *jx.Decoder, ignore []string) (Mark, error) {
	type field struct{ name, value Mark }
	fields := make([]field, 0, 8)
	members, err := d.ObjIter()
	for err == nil && members.Next() {
		var inner []string
		if ignored(ignore, members.Key(), &inner) {
			err = d.Skip()
			continue
		}
		f := field{name: markBytes(members.Key())}
		f.value, err = markNext(d, inner)
		fields = append(fields, f)
	}
	slices.SortStableFunc(fields, func(a, b field) int { return cmp.Compare(a.name, b.name) })
	mark := objectMark
	for i, f := range fields {
		if repeated := i+1 < len(fields) && fields[i+1].name == f.name; !repeated { // the last of a name counts
			mark += f.name.then(f.value)
		}
	}
	return mark, cmp.Or(err, members.Err())
}

// ignored reports whether a path ends at a field, and collects the rest of those that lead into it.
func ignored(paths []string, field []byte, inner *[]string) bool {
	for _, path := range paths {
		if rest, leads := within(path, field); leads && rest == "" {
			return true
		} else if leads {
			*inner = append(*inner, rest)
		}
	}
	return false
}

// within returns what is left of a dotted path after a field, whose own name may have dots.
func within(path string, field []byte) (rest string, leads bool) {
	if len(path) < len(field) || path[:len(field)] != string(field) {
		return "", false
	}
	if len(path) == len(field) {
		return "", true
	}
	return strings.CutPrefix(path[len(field):], ".")
}

// markField is false for a value that is not JSON, or has nothing at the path.
func markField(value []byte, path string) (mark Mark, found bool) {
	if !mayBeJSON(value) {
		return 0, false
	}
	var visit func(d *jx.Decoder, path string) error
	visit = func(d *jx.Decoder, path string) error {
		if d.Next() != jx.Object {
			return d.Skip()
		}
		return d.ObjBytes(func(d *jx.Decoder, field []byte) (err error) {
			switch rest, leads := within(path, field); {
			case !leads:
				return d.Skip()
			case rest != "":
				return visit(d, rest)
			}
			found = true
			mark, err = markNext(d, nil)
			return err
		})
	}
	d := jx.DecodeBytes(value)
	err := visit(d, path)
	return mark, found && err == nil && ended(d)
}

// eachLeaf visits the scalars of a JSON value that are not ignored, with their
// dotted paths. A path passes through an array to each of its elements.
func eachLeaf(value []byte, ignore []string, visit func(path string, leaf any)) (isJSON bool) {
	if !mayBeJSON(value) || !json.Valid(value) {
		return false
	}
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	if decoder.Decode(&tree) != nil {
		return false
	}
	var walk func(tree any, path string)
	walk = func(tree any, path string) {
		switch tree := tree.(type) {
		case []any:
			for _, element := range tree {
				walk(element, path)
			}
		case map[string]any:
			for field, value := range tree {
				if inner := strings.TrimPrefix(path+"."+field, "."); !slices.Contains(ignore, inner) {
					walk(value, inner)
				}
			}
		default:
			visit(path, tree)
		}
	}
	walk(tree, "")
	return true
}
