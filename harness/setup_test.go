package harness_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/delivery"
)

func TestAWrongSpecNamesItsCause(t *testing.T) {
	var registered atomic.Bool
	anything := rapid.Just(harness.Record{Value: []byte("x")})
	for phrase, spoil := range map[string]func(*harness.Spec){
		"has no Run":                     func(s *harness.Spec) { s.Run = nil },
		"has no Input":                   func(s *harness.Spec) { s.Input = harness.Input{} },
		"has no Output":                  func(s *harness.Spec) { s.Output = "" },
		"has no Guarantee":               func(s *harness.Spec) { s.Guarantee = "" },
		`no guarantee "twice"`:           func(s *harness.Spec) { s.Guarantee = "twice" },
		`no fault "meteor"`:              func(s *harness.Spec) { s.Faults = []string{"meteor"} },
		"is not a topic name":            func(s *harness.Spec) { s.Output = "two words" },
		"both an input and an output":    func(s *harness.Spec) { s.Output = "in" },
		"number of instances is -1":      func(s *harness.Spec) { s.Instances = -1 },
		"no such file":                   func(s *harness.Spec) { s.Input = harness.File("in", "testdata/absent.jsonl") },
		"has no generator":               func(s *harness.Spec) { s.Input = harness.Records("in", nil) },
		"a broker takes":                 func(s *harness.Spec) { s.Input = harness.List("in", harness.Record{Value: make([]byte, 2<<20)}) },
		`never read the input topic "x"`: func(s *harness.Spec) { s.Input = harness.Records("x", anything) },
		`asked in vain for "out"`:        func(s *harness.Spec) { s.Output = "other" },
		`never wrote to "other"`: func(s *harness.Spec) {
			s.Output, s.Run = "other", transforming(delivery.AtLeastOnce, upper, kgo.AllowAutoTopicCreation())
		},
		"panicked: oops": func(s *harness.Spec) {
			*s = withOutput(*s, harness.Output{Name: "out", Model: func(harness.Record) []harness.Record { panic("oops") }})
		},
		"does not have": func(s *harness.Spec) { *s = withOutput(*s, harness.Output{Name: "out", Identity: "absent"}) },
		"never connected": func(s *harness.Spec) {
			s.Run = func(ctx context.Context, _ harness.Env) error { <-ctx.Done(); return nil }
		},
		"exits before it reads anything (no licence)": func(s *harness.Spec) {
			s.Run = func(context.Context, harness.Env) error { return errors.New("no licence") }
		},
		"start only once in a process": func(s *harness.Spec) {
			sound := s.Run
			s.Run = func(ctx context.Context, env harness.Env) error {
				if registered.Swap(true) {
					panic("duplicate metrics collector")
				}
				return sound(ctx, env)
			}
		},
		`Output{Name: "mail", Effect: true}`: func(s *harness.Spec) {
			s.Run = transforming(delivery.AtLeastOnce, func(env harness.Env, value []byte) ([]*kgo.Record, error) {
				return out(value), env.Effect("mail", nil, value)
			})
		},
	} {
		t.Run(phrase, func(t *testing.T) {
			s := soundSpec()
			spoil(&s)
			refused(t, s, phrase)
		})
	}
}
