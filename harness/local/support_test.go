//go:build unix

package local_test

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/harness/internal/kafkajars"
	"github.com/onceover-dev/onceover/harness/local"
	"github.com/onceover-dev/onceover/processors"
	"github.com/onceover-dev/onceover/properties/history"
	"github.com/onceover-dev/onceover/reports"
)

var three = local.New(local.Config{})

func TestMain(m *testing.M) {
	code := m.Run()
	if err := three.Close(); err != nil {
		fmt.Println(err)
		code = 1
	}
	os.Exit(code)
}

func needKafka(t testing.TB) {
	t.Helper()
	_, err := kafkajars.Java()
	if err == nil && os.Getenv("KAFKA_HOME") == "" {
		_, err = exec.LookPath("mvn")
	}
	if err != nil && os.Getenv("ONCEOVER_SKIP_NOTHING") != "" {
		t.Fatal(err)
	} else if err != nil || testing.Short() {
		t.Skip("skipping real Kafka, which takes minutes and needs Java 17, and Maven or KAFKA_HOME")
	}
}

// whole reports whether to run every case, as "make agreement" does, in place of a few.
func whole() bool { return os.Getenv("ONCEOVER_AGREEMENT") != "" }

// thorough reports whether each sound processor gets a check of default size, which takes hours in all.
func thorough() bool { return os.Getenv("ONCEOVER_AGREEMENT") == "thorough" }

func named(t testing.TB, name string, cluster harness.Cluster) harness.Spec {
	t.Helper()
	p, err := processors.Named(name)
	if err != nil {
		t.Fatal(err)
	}
	p.Cluster, p.Seed, p.Cases = cluster, 1, t.TempDir()
	return p.Spec
}

func explored(t testing.TB, spec harness.Spec) reports.Result {
	t.Helper()
	result, err := harness.Explore(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// lines are events in three waves and a last one, on two partitions.
func lines() (events []harness.Record) {
	for i, wave := range []int{0, 0, 1, 1, 2, 2, history.LastWave, history.LastWave} {
		events = append(events, harness.Record{Wave: wave, Partition: int32(i % 2), Key: []byte{'a' + byte(i%2)}, Value: fmt.Appendf(nil, "line %d", i)})
	}
	return events
}
