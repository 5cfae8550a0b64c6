package schema

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"
)

const recordBytes = 1 << 20

func write(t *testing.T, folder, name, content string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// drawable gives each schema the least number of different values among 100.
var drawable = map[string]int{
	`{"type":"object","required":["id","at"],"additionalProperties":false,"properties":{"id":{"type":"string","format":"uuid"},
		"at":{"format":"date-time"},"on":{"format":"date"},"mail":{"format":"email"},"note":{"type":["string","null"]},"paid":{"type":"boolean"},
		"lines":{"type":"array","minItems":1,"items":{"properties":{"cents":{"type":"integer"},"sku":{"pattern":"^[A-Z]{3}-\\d{4}$"}}}}}}`: 100,
	`{"type":"integer"}`: 85,
	`{"type":"integer","exclusiveMinimum":-3,"exclusiveMaximum":0}`:                                                                     2,
	`{"type":"integer","minimum":9007199254740993}`:                                                                                     85,
	`{"type":"number","multipleOf":0.07,"maximum":-5}`:                                                                                  85,
	`{"type":"number","exclusiveMinimum":0,"exclusiveMaximum":0.0001}`:                                                                  9,
	`{"allOf":[{"multipleOf":1.5},{"type":"integer","multipleOf":4,"minimum":1}]}`:                                                      50,
	`{"type":"string","minLength":40,"maxLength":41}`:                                                                                   100,
	`{"type":"string","pattern":"^[^@]+@.+\\.(com|org)$","minLength":30,"maxLength":32}`:                                                100,
	`{"type":"string","pattern":"^ord_","minLength":12}`:                                                                                100,
	`{"type":"string","pattern":"^[a-f0-9]+$","minLength":64,"maxLength":64}`:                                                           100,
	`{"type":"string","format":"semver","examples":["1.2.3","bad"]}`:                                                                    1,
	`{"type":"string","enum":["a","b",3]}`:                                                                                              2,
	`{"const":{"a":[1]}}`:                                                                                                               1,
	`{"type":"array","items":{"enum":[1,2,3,4]},"minItems":4,"uniqueItems":true}`:                                                       20,
	`{"prefixItems":[{"const":1},{"type":"string"}],"items":false}`:                                                                     85,
	`{"type":"array","items":{"type":"integer"},"contains":{"const":-7}}`:                                                               50,
	`{"type":"object","additionalProperties":{"type":"integer"},"minProperties":3}`:                                                     100,
	`{"type":"object","patternProperties":{"^x-\\w+$":{}},"additionalProperties":false}`:                                                100,
	`{"oneOf":[{"type":"integer","multipleOf":2},{"type":"integer","multipleOf":3}]}`:                                                   70,
	`{"anyOf":[{"type":"null"},{"format":"ipv4"},{"format":"ipv6"},{"format":"duration"}]}`:                                             50,
	`{"properties":{"a":{},"b":{}},"oneOf":[{"required":["a"]},{"required":["b"]}]}`:                                                    85,
	`{"type":"integer","maximum":3,"not":{"const":0}}`:                                                                                  3,
	`{"properties":{"k":{"enum":["a","b"]}},"required":["k"],"if":{"properties":{"k":{"const":"a"}}},"then":{"required":["x"]}}`:        30,
	`{"$ref":"#/$defs/n","$defs":{"n":{"required":["v"],"properties":{"v":{"type":"integer"},"kids":{"items":{"$ref":"#/$defs/n"}}}}}}`: 90,
	`{"$schema":"http://json-schema.org/draft-04/schema#","type":"integer","minimum":0,"exclusiveMinimum":true,"maximum":2}`:            2,
	`{"$schema":"http://json-schema.org/draft-07/schema#","items":[{"format":"uri"},{"format":"time"},{"format":"hostname"}]}`:          100,
}

func TestValuesAreValidVariedAndRepeatable(t *testing.T) {
	printable := regexp.MustCompile(`^[ -~]+$`)
	for source, least := range drawable {
		path := write(t, t.TempDir(), "a #1.json", source)
		values, err := Load(path, recordBytes)
		if err != nil {
			t.Errorf("%s: %v", source, err)
			continue
		}
		root, _ := compile(path)
		seen := map[string]bool{}
		for seed := range 100 {
			value := values.Example(seed)
			parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(value))
			if err != nil || root.Validate(parsed) != nil || !printable.Match(value) {
				t.Fatalf("%s gave %s", source, value)
			}
			seen[string(value)] = true
		}
		if len(seen) < least || !bytes.Equal(values.Example(1), values.Example(1)) {
			t.Errorf("%s gave %d different values, or does not repeat", source, len(seen))
		}
		t.Logf("%.200s", values.Example(1))
	}
}

func TestIntegerBoundsAreExact(t *testing.T) {
	bounds := rapid.SliceOfN(rapid.IntRange(-30, 30), 3, 3)
	for seed := range 100 {
		drawn := bounds.Example(seed)
		low, high, step := drawn[0], drawn[1], max(1, drawn[2])
		possible := false
		for n := low + 1; n <= high; n++ {
			possible = possible || n%step == 0
		}
		source, _ := json.Marshal(map[string]any{"type": "integer", "exclusiveMinimum": low, "maximum": high, "multipleOf": step})
		if _, err := Load(write(t, t.TempDir(), "s.json", string(source)), recordBytes); (err == nil) != possible {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestReferenceToAnotherFile(t *testing.T) {
	folder := t.TempDir()
	write(t, folder, "id.json", "\xef\xbb\xbf"+`{"const":7}`)
	values, err := Load(write(t, folder, "s.json", `{"$ref":"id.json"}`), recordBytes)
	if err != nil || string(values.Example(0)) != "7" {
		t.Error(err)
	}
}

func TestRefusals(t *testing.T) {
	for source, want := range map[string]string{
		"{\n\"type\":}":     "line 2",
		`{"id":"o-1"}`:      "does not describe a value",
		`{"type":"record"}`: "/type",
		`{"required":["a"],"properties":{"a":{"type":"integer","minimum":3,"maximum":2}}}`: "#/properties/a: no number",
		`{"type":"string","minLength":3,"maxLength":2}`:                                    "minLength is more",
		`{"allOf":[{"type":"string"},{"type":"integer"}]}`:                                 "nothing in common",
		`{"items":{"type":"boolean"},"minItems":3,"uniqueItems":true}`:                     "minItems",
		`{"required":["a"],"properties":{"a":{"$ref":"#"}}}`:                               "limit of",
		`{"type":"string","minLength":2000000}`:                                            "limit of",
		`{"type":"array","minItems":2000000}`:                                              "limit of",
		`{"type":"number","minimum":1e999999999}`:                                          "limit of",
		`{"$ref":"#"}`:                                          "cycle",
		`{"type":"string","pattern":"(?=a)"}`:                   "(?=",
		`{"properties":{"v":{"format":"semver"}}}`:              `the format "semver" is not supported`,
		`{"$ref":"https://schemas.invalid/order.json"}`:         "only local files",
		strings.Repeat("[", 200) + strings.Repeat("]", 200):     "nested deeper",
		`{"type":"string"}` + strings.Repeat(" ", maxFileBytes): "larger than",
	} {
		if _, err := Load(write(t, t.TempDir(), "s.json", source), recordBytes); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s gave %v; want %q", source, err, want)
		} else {
			t.Log(err)
		}
	}
}

func FuzzSchema(f *testing.F) {
	for source := range drawable {
		f.Add([]byte(source))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		document, err := parseDocument(source)
		if err != nil {
			return
		}
		root, err := compileDocument("file:///s.json", document, jsonschema.SchemeURLLoader{})
		if err != nil {
			return
		}
		value, err := encoded(root, 1, 1<<12)
		if err != nil {
			return
		}
		if parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(value)); err != nil || root.Validate(parsed) != nil {
			t.Errorf("%s gave %s", source, value)
		}
	})
}
