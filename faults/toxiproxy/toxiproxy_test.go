package toxiproxy_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/faults/toxiproxy"
	"github.com/onceover-dev/onceover/faults/wire"
	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors"
	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/reports"
)

func TestACutComesInTheMiddleOfAFrame(t *testing.T) {
	carrier, err := toxiproxy.Embed()
	if err != nil {
		t.Fatal(err)
	}
	defer carrier.Close()
	inner, server := wire.Pipe(nil)
	client, err := carrier.Carry(inner)
	if err != nil {
		t.Fatal(err)
	}
	toxic := proxy.Toxic{Type: "limit_data", Attributes: map[string]int{"bytes": 10}, Replies: true}
	cure, err := carrier.Poison(toxic)
	if err != nil {
		t.Fatal(err)
	}
	defer cure()
	if _, err := carrier.Poison(toxic); !errors.Is(err, proxy.ErrPoisoned) {
		t.Errorf("a second toxic gave %v", err)
	}
	_, _ = server.Write([]byte("0123456789 and the rest"))
	if got, _ := io.ReadAll(client); string(got) != "0123456789" {
		t.Errorf("the client got %q", got)
	}
}

func specOf(t *testing.T, name string) harness.Spec {
	p, err := processors.Named(name)
	if err != nil {
		t.Fatal(err)
	}
	p.Toxiproxy, p.Instances, p.Seed, p.Cases = toxiproxy.Embed, 1, 1, t.TempDir()
	p.Faults = []string{"reset", "frame-cut", "black-hole", "latency", "slicing", "bandwidth"}
	return p.Spec
}

func TestExactlyOnceSurvivesEachByteFault(t *testing.T) {
	spec := specOf(t, "uppercase/exactly-once")
	spec.Scenarios = 16
	result := harness.Check(t, spec)
	if missed := slices.DeleteFunc(result.NotTried, func(kind string) bool { return !slices.Contains(spec.Faults, kind) }); len(missed) > 0 {
		t.Errorf("not tried: %q", missed)
	}
}

func TestAByteFaultIsFoundShrunkAndReplayed(t *testing.T) {
	spec := specOf(t, "mistake/11-retry-without-idempotence")
	found, err := harness.Explore(t.Context(), spec)
	if err != nil || found.Verdict != reports.Violated {
		t.Fatalf("got %v\n%s", err, found)
	}
	v := found.Violations[0]
	if v.Kind != properties.Duplicated || len(v.Faults) != 1 || v.Events >= v.ShrunkFrom {
		t.Errorf("got\n%s", found)
	}
	saved, err := harness.ReadCase(v.Case)
	if err != nil {
		t.Fatal(err)
	}
	spec.Faults = nil
	if again, err := harness.Replay(t.Context(), spec, saved); err != nil || again.Verdict != reports.Violated {
		t.Errorf("got %v\n%s", err, again)
	}
	spec.Toxiproxy = nil
	if _, err := harness.Replay(t.Context(), spec, saved); err == nil || !strings.Contains(err.Error(), "toxiproxy.Embed") {
		t.Errorf("without Toxiproxy, got %v", err)
	}
}
