package harness_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/delivery"
	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
)

const parcel = `{"type":"record","name":"Parcel","fields":[{"name":"id","type":"string"},{"name":"grams","type":"int"}]}`

func fileWith(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// repacking reads each parcel by its schema in the registry, and writes it under one that it registers.
func repacking(ctx context.Context, env harness.Env) error {
	const repacked = `{"type":"record","name":"Repacked","fields":[{"name":"grams","type":"long"},{"name":"id","type":"string"}]}`
	var header sr.ConfluentHeader
	registry, err := sr.NewClient(sr.URLs(env.Registry))
	if err != nil {
		return err
	}
	own, err := registry.CreateSchema(ctx, "out-value", sr.Schema{Schema: repacked})
	if err != nil {
		return err
	}
	return transforming(delivery.AtLeastOnce, func(_ harness.Env, value []byte) ([]*kgo.Record, error) {
		id, payload, _ := header.DecodeID(value)
		writer, err := registry.SchemaByID(ctx, id)
		if err != nil {
			return nil, err
		}
		var fields map[string]any
		if _, err := avro.MustParse(writer.Schema).Decode(payload, &fields); err != nil {
			return nil, err
		}
		framed, _ := header.AppendEncode(nil, own.ID, nil)
		framed, err = avro.MustParse(repacked).AppendEncode(framed, fields)
		return out(framed), err
	})(ctx, env)
}

func TestAvroIsJSONToModelsAndHistories(t *testing.T) {
	t.Parallel()
	schemas := harness.Avro{Value: fileWith(t, "parcel.avsc", parcel), Key: fileWith(t, "key.avsc", `"string"`)}
	s := withOutput(spec(properties.AtLeastOnce, repacking), harness.Output{Name: "out", Model: func(event harness.Record) []harness.Record {
		return []harness.Record{{Value: event.Value}}
	}})
	s.Input, s.Instances = schemas.Draw("in").KeyedBy("id"), 1
	const event = `{"grams":5,"id":"p"}`
	h := harness.NewRig(t, s).Check(t, harness.Scenario{
		Events: []harness.Record{{Key: []byte("p"), Value: []byte(event)}}, Faults: faults.MustParse("crash during produce 1"),
	})
	for _, record := range []harness.Record{h.Input[0], h.Output["out"][1], h.Find(history.Produce)[0].Records[0]} {
		if string(record.Value) != event {
			t.Errorf("got %q", record.Value)
		}
	}
}

func TestEventsThatDoNotFitTheirSchema(t *testing.T) {
	format := harness.Format{Avro: harness.Avro{Value: fileWith(t, "parcel.avsc", "\ufeff"+parcel)}}
	for line, want := range map[string]string{
		`{"id":"b"}`:                   `missing required field "grams"`,
		`{"id":"b","grams":"heavy"}`:   "field grams",
		`{"id":"b","grams":1e12}`:      "field grams",
		`{"id":"b","grams":1,"kg":10}`: `has no field "kg"`,
		`b,1`:                          "it is not JSON",
	} {
		s := soundSpec()
		s.Input = format.File("in", fileWith(t, "events.jsonl", "{\"id\":\"a\",\"grams\":1}\r\n\r\n"+line))
		refused(t, s, "events.jsonl: line 3: its value does not fit the Avro schema", want)
	}
	s := soundSpec()
	s.Topics = []harness.Topic{{Name: "in", Avro: format.Avro}}
	refused(t, s, "an event for in: its value does not fit")
}

// BenchmarkAvroFile shows what checking each line against a schema adds to reading a file.
func BenchmarkAvroFile(b *testing.B) {
	format := harness.Format{Avro: harness.Avro{Value: fileWith(b, "parcel.avsc", parcel)}}
	for _, lines := range []int{2_000, 200_000} {
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			path := fileWith(b, "events.jsonl", strings.Repeat(`{"id":"parcel","grams":1500}`+"\n", lines))
			var took [2]time.Duration
			for b.Loop() {
				for i, format := range []harness.Format{{}, format} {
					began := time.Now()
					if err := format.File("in", path).Err(); err != nil {
						b.Fatal(err)
					}
					took[i] += time.Since(began)
				}
			}
			b.ReportMetric(float64(took[1])/float64(took[0]), "times-plain")
		})
	}
}
