//go:build unix

package local_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/harness/local"
)

func wantRefused(t *testing.T, spec harness.Spec, phrase string) {
	t.Helper()
	result, err := harness.Explore(t.Context(), spec)
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v and the verdict %q, want an error with %q", err, result.Verdict, phrase)
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	withJava := t.TempDir()
	if err := os.WriteFile(filepath.Join(withJava, "java"), []byte("#!/bin/sh\necho UnsupportedClassVersionError >&2; exit 1\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	kafka := t.TempDir()
	if err := os.MkdirAll(filepath.Join(kafka, "libs", "kafka_2.13-4.0.0.jar"), 0o700); err != nil {
		t.Fatal(err)
	}
	for phrase, env := range map[string][2]string{
		"needs Java 17 or later, on PATH": {t.TempDir(), ""},
		"install Maven":                   {withJava, ""},
		"which has no libs/kafka_2.13-4":  {withJava, withJava},
		"UnsupportedClassVersionError":    {withJava, kafka},
	} {
		t.Run(phrase, func(t *testing.T) {
			temporary := t.TempDir()
			spec := named(t, "uppercase/at-least-once", local.New(local.Config{}))
			for name, value := range map[string]string{"PATH": env[0], "KAFKA_HOME": env[1], "JAVA_HOME": "", "HOME": withJava, "XDG_CACHE_HOME": "", "TMPDIR": temporary} {
				t.Setenv(name, value)
			}
			wantRefused(t, spec, phrase)
			if left, _ := os.ReadDir(temporary); len(left) > 0 {
				t.Errorf("%s is left behind", left[0].Name())
			}
		})
	}
	wantRefused(t, named(t, "uppercase/at-least-once", local.New(local.Config{Brokers: 2})), "1 or 3 brokers")
}

func TestABrokerThatDiesIsNamed(t *testing.T) {
	needKafka(t)
	cluster := local.New(local.Config{Brokers: 1, Settings: map[string]string{"num.io.threads": "many"}})
	wantRefused(t, named(t, "uppercase/at-least-once", cluster), "broker 0 of the local cluster has died")
}

func TestBrokerFaultsNeedALocalCluster(t *testing.T) {
	spec := named(t, "uppercase/at-least-once", nil)
	spec.Faults = []string{"broker-kill"}
	wantRefused(t, spec, "broker-kill needs a local cluster")
}
