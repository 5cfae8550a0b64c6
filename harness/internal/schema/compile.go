package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/onceover-dev/onceover/harness/internal/text"
)

const (
	maxFileBytes = 1 << 20
	maxFileDepth = 100
	// The compiler's time grows with the square of their number.
	maxFileObjects = 10_000
)

// Exact arithmetic on such a number would take minutes.
var hugeNumber = regexp.MustCompile(`[eE][-+]?0*[1-9]\d{3}|\d{400}`)

func compile(path string) (*jsonschema.Schema, error) {
	document, err := readDocument(path)
	if err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")}
	return compileDocument(location.String(), document, localFiles{})
}

func compileDocument(location string, document any, loader jsonschema.URLLoader) (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	compiler.UseLoader(loader)
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	root, err := compiler.Compile(location)
	if err != nil {
		return nil, err
	}
	// Unknown keywords are allowed, so a sample event would pass for a schema that accepts anything.
	object, _ := document.(map[string]any)
	telling := []string{"type", "properties", "required", "items", "prefixItems", "enum", "const", "$ref", "allOf", "anyOf", "oneOf", "examples"}
	if !slices.ContainsFunc(telling, func(keyword string) bool { return object[keyword] != nil }) {
		return nil, errors.New(`it does not describe a value: a JSON Schema has "type", "properties" or "$ref" at its top`)
	}
	return root, nil
}

// localFiles follows a $ref into another file, and never to the network.
type localFiles struct{}

func (localFiles) Load(location string) (any, error) {
	path, err := jsonschema.FileLoader{}.ToFile(location)
	if err != nil {
		return nil, errors.New(`only local files are read: refer to a copy by its relative path, with no "$id" that makes it a URL`)
	}
	return readDocument(path)
}

func readDocument(path string) (any, error) {
	data, err := text.ReadFile(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	return parseDocument(data)
}

func parseDocument(data []byte) (any, error) {
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", text.Locate(data, err))
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return document, checkLimits(document, 0, new(int))
}

func checkLimits(node any, depth int, objects *int) error {
	if depth > maxFileDepth {
		return fmt.Errorf("it is nested deeper than the limit of %d levels", maxFileDepth)
	}
	var children []any
	switch node := node.(type) {
	case json.Number:
		if hugeNumber.MatchString(string(node)) {
			return fmt.Errorf("the number %.40s passes the limit of 399 digits, with 3 in the exponent", node)
		}
	case []any:
		children = node
	case map[string]any:
		if *objects++; *objects > maxFileObjects {
			return fmt.Errorf("it has more than the limit of %d objects", maxFileObjects)
		}
		children = slices.Collect(maps.Values(node))
	}
	for _, child := range children {
		if err := checkLimits(child, depth+1, objects); err != nil {
			return err
		}
	}
	return nil
}
