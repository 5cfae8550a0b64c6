package harness_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/delivery"
	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/reports"
)

type run = func(context.Context, harness.Env) error

var orders = harness.JSON("in", rapid.Custom(func(t *rapid.T) map[string]int {
	return map[string]int{"id": rapid.IntRange(1000, 999999).Draw(t, "id")}
}))

// transforming runs a function of each value in one of the sound loops.
func transforming(loop delivery.Loop, transform func(harness.Env, []byte) ([]*kgo.Record, error), opts ...kgo.Opt) run {
	return func(ctx context.Context, env harness.Env) error {
		app := delivery.App{Group: "g", Topics: []string{"in"}, Handle: func(_ context.Context, r *kgo.Record) ([]*kgo.Record, error) {
			return transform(env, r.Value)
		}}
		return loop(ctx, app, env.Index, append(env.KgoOpts(), opts...)...)
	}
}

func out(values ...[]byte) (records []*kgo.Record) {
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: "out", Value: value})
	}
	return records
}

func upper(_ harness.Env, value []byte) ([]*kgo.Record, error) { return out(bytes.ToUpper(value)), nil }

func spec(guarantee properties.Guarantee, processor run) harness.Spec {
	return harness.Spec{Run: processor, Input: orders, Output: "out", Guarantee: guarantee, Scenarios: 120}
}

func soundSpec() harness.Spec {
	return spec(properties.AtLeastOnce, transforming(delivery.AtLeastOnce, upper))
}

func withOutput(s harness.Spec, output harness.Output) harness.Spec {
	s.Output, s.Outputs = "", []harness.Output{output}
	return s
}

// expect checks a verdict or, for a violation, its kind, and that the text has each phrase.
func expect[V reports.Verdict | properties.Kind](t *testing.T, s harness.Spec, want V, phrases ...string) reports.Result {
	t.Helper()
	result, err := harness.Explore(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	if verdictOrKind(result) != string(want) {
		t.Fatalf("want %s, got\n%s", want, result)
	}
	mentions(t, result.String(), phrases...)
	return result
}

func verdictOrKind(result reports.Result) string {
	if result.Verdict == reports.Violated {
		return string(result.Violations[0].Kind)
	}
	return string(result.Verdict)
}

func mentions(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), phrase) {
			t.Errorf("want %q in\n%s", phrase, text)
		}
	}
}

func refused(t *testing.T, s harness.Spec, phrases ...string) {
	t.Helper()
	result, err := harness.Explore(t.Context(), s)
	if err == nil {
		t.Fatalf("want an error, got\n%s", result)
	}
	mentions(t, err.Error(), phrases...)
}

func fired(result reports.Result, kind string) bool {
	return slices.ContainsFunc(result.Tried, func(tried reports.Tried) bool { return tried.Fault == kind })
}

// recorder is a test that only notes its failure.
type recorder struct{ failure string }

func (*recorder) Helper() {}

func (r *recorder) Fatalf(format string, args ...any) {
	r.failure = fmt.Sprintf(format, args...)
	panic(r)
}

func failureOf(check func(harness.T)) (failure string) {
	r := new(recorder)
	defer func() {
		if reason := recover(); reason != nil && reason != r {
			panic(reason)
		}
		failure = r.failure
	}()
	check(r)
	return ""
}
