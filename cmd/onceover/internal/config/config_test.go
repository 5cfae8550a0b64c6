package config

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
)

// load writes a config beside some events, a schema and a preload.
func load(t *testing.T, content string) (File, error) {
	t.Helper()
	folder := t.TempDir()
	for name, content := range map[string]string{
		DefaultPath: content, "orders.jsonl": "{\"id\":1}\nada|{}", "customers.txt": "ada|gold\n",
		"refund.schema.json": `{"properties":{"customer":{"required":["id"]}}}`, "key.avsc": `"string"`,
		"parcel.avsc": `{"type":"record","name":"Parcel","fields":[{"name":"grams","type":"int"}]}`,
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(folder, DefaultPath))
}

func uncommented() string { return regexp.MustCompile(`(?m)^( *)#`).ReplaceAllString(template, "$1") }

func TestTemplateShowsEveryKey(t *testing.T) {
	for _, settings := range []any{File{}, Input{}, Output{}, Topic{}, Reply{}, Dependency{}} {
		for _, key := range keysOf(reflect.TypeOf(settings)) {
			if !regexp.MustCompile(`(?m)^[ -]*` + key + ":").MatchString(uncommented()) {
				t.Errorf("%s is missing", key)
			}
		}
	}
	f, err := load(t, uncommented())
	if err != nil {
		t.Fatal(err)
	}
	spec, err := f.Spec()
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(spec.Input.Topics(), []string{"orders", "refunds", "parcels"}) || string(spec.Topics[0].Preload[0].Key) != "ada" ||
		!spec.Outputs[0].OnePerInput || !spec.Outputs[1].Table || spec.Budget != 90*time.Second || !filepath.IsAbs(f.Dir) ||
		spec.Outputs[2].Database.Key[0] != "customer" || spec.Outputs[3].HTTP.Replies[0].Status != 201 || !filepath.IsAbs(spec.Dependencies[0].Dir) {
		t.Errorf("%+v gave %+v", f, spec)
	}
}

func TestValuesStayAsWritten(t *testing.T) {
	f, err := load(t, "\xef\xbb\xbf---\r\ncommand: [app, 1.10, no, '']\r\nenv: {A: &n 010, B: *n}\r\nworkers: 010\r\nfaults: none\r\noutputs: [a, {topic: b, table: yes}]\r\ntopics:\r\n---\r\n")
	want := File{
		Command: []string{"app", "1.10", "no", ""}, Dir: f.Dir, Env: map[string]string{"A": "010", "B": "010"},
		Workers: 10, Faults: []string{"none"}, Outputs: []Output{{Topic: "a"}, {Topic: "b", Table: true}},
	}
	if err != nil || !reflect.DeepEqual(f, want) {
		t.Errorf("got %+v, %v", f, err)
	}
}

func TestAnyWordsSurvive(t *testing.T) {
	words := rapid.SliceOfN(rapid.StringMatching(`[ -~é]{0,8}`), 1, 5)
	for seed := range 200 {
		want := words.Example(seed)
		data, _ := yaml.Marshal(map[string]any{"command": want})
		if f, err := parse(data); err != nil || !slices.Equal(f.Command, want) {
			t.Fatalf("%s gave %q, %v", data, f.Command, err)
		}
	}
}

func TestMistakes(t *testing.T) {
	const out = "guarantee: at-least-once\noutputs: [b]\n"
	const in = out + "inputs: [{topic: a, events: orders.jsonl}]\n"
	for content, want := range map[string]string{
		"name: a\ngaurantee: x":              `onceover.yaml: line 2: there is no key "gaurantee" in the file: the nearest is "guarantee"`,
		"inputs:\n- topic: a\n  event: b":    `line 3: there is no key "event" in inputs: the nearest is "events"`,
		"seed: 1\nname: a\nseed: 2":          `line 3: "seed" was already given on line 1`,
		"command: python app.py":             `write command: ["python", "app.py"]`,
		"command: [app, {bootstrap}]":        `in quotes, as in "{bootstrap}"`,
		"command: [app, null]":               "command has no value",
		"env: [A=1]":                         "line 1: env must hold keys",
		"env:\n  A:":                         "line 2: env.A has no value",
		"env:\n  A: !x y":                    "line 2: the tag !x",
		"budget: 40":                         `line 1: budget is "40": give a time`,
		"instances: 1.5":                     "line 1: instances is",
		"workers: 0":                         "above zero",
		"no-skip: maybe":                     "true or false",
		"guarantee: twice":                   "line 1: there is no guarantee",
		"faults:\n- crash\n- crsh":           "line 3:",
		"fixed-address: 9092":                "a host and a port",
		"inputs: {topic: a}":                 "inputs must be a list",
		`inputs: [{key-separator: \t}]`:      "for a tab",
		"outputs: [{ignore: 'a, b'}]":        "ignore must be a list",
		"name: a\n---\nname: b":              "line 2: a second document",
		"name: a\n\tseed: 1":                 "line 2",
		"# nothing":                          "no settings",
		strings.Repeat("#", maxBytes+1):      "larger than",
		out:                                  "there is no input",
		in + "topics: [{preload: x}]":        "topic 1 has no name",
		"inputs: [{topic: a}]\noutputs: [b]": "has no guarantee",

		"dependencies: [{reset: 'psql postgres://a:hunter2@h'}]":              `write reset: ["PROGRAM", "ARGUMENT"]`,
		"inputs: [{topic: a}]\noutputs: [{topic: b, http: c}]":                "output 1 has more than one",
		"inputs: [{topic: a}]\noutputs: [{topic: b, dump: [x]}]":              `go with "database"`,
		"inputs: [{topic: a}]\noutputs: [{database: b, idempotency-key: x}]":  `go with "http"`,
		out + "inputs: [{topic: a, events: orders.jsonl, avro: parcel.avsc}]": "orders.jsonl: line 1: its value does not fit the Avro schema",
		out + "inputs: [{topic: a, avro: refund.schema.json}]":                "is not an Avro schema",

		out + "inputs: [{topic: a, events: x, schema: y}]":               "keep one",
		out + "inputs: [{topic: a, events: missing}]":                    "the events for a: open",
		out + "inputs: [{topic: a, events: orders.jsonl, key-field: x}]": `key field "x"`,
		in + "topics: [{name: c, compact: true, preload: orders.jsonl}]": "has no key",

		"outputs: [&a {ignore: [" + strings.Repeat("x,", 1000) + "]}" + strings.Repeat(",*a", 1000) + "]": "limit of",
	} {
		f, err := load(t, content)
		if err == nil {
			_, err = f.Spec()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q gave %v; want %q", content, err, want)
		}
	}
}

func TestExamplesLoad(t *testing.T) {
	paths, _ := filepath.Glob("../../../../processors/*/*.yaml")
	if len(paths) == 0 {
		t.Fatal("found no examples")
	}
	for _, path := range paths {
		f, err := Load(path)
		if err == nil {
			_, err = f.Spec()
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(Template())
	f.Add([]byte(uncommented()))
	f.Add([]byte("outputs: &a [*a, {ignore: x}]\n---\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if file, err := parse(data); err == nil && (file.Budget < 0 || file.Instances < 0) {
			t.Errorf("%q gave %+v", data, file)
		}
	})
}
