//go:build unix

package process

import (
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func TestContainerRunnersAreRefused(t *testing.T) {
	for line, refused := range map[string]bool{
		"docker run --rm app": true, "/usr/bin/podman container run app": true, "docker compose up": true, "docker-compose up": true,
		"sh -c cd app && docker --context x run app": true, "python docker_report.py run": false, "./app --mode docker": false,
	} {
		if containerRunner.MatchString(line) != refused {
			t.Errorf("%q: refused should be %v", line, refused)
		}
	}
}

func TestSecretsAreHidden(t *testing.T) {
	cmd := &exec.Cmd{
		Env:  []string{"DB_PASSWORD=alpha-1", "URL=postgres://app:bravo-2@db/shop", "BROKER=kafka://localhost:19092", "USE_TOKEN=1", "LEVEL=debug"},
		Args: []string{"app", "--api-key", "charlie-3", "--sasl.password=delta-4", "-X", `sasl.jaas.config=module password="echo-5";`},
	}
	got := redact("alpha-1 bravo-2 charlie-3 delta-4 echo-5 debug 19092 1", secretsIn(cmd))
	if want := strings.Repeat(hidden+" ", 5) + "debug 19092 1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDiscreet(t *testing.T) {
	t.Setenv("SERVICE_TOKEN", "foxtrot-6")
	for line, want := range map[string]bool{"sh app.sh --topic orders": true, "sh --password x": false, "sh -p foxtrot-6": false, "sh redis://:pw@cache": false} {
		if got := (Command{Args: strings.Fields(line)}).Discreet(); got != want {
			t.Errorf("%q: got %v", line, got)
		}
	}
}

func TestTheTailKeepsWholeLastLines(t *testing.T) {
	var output tail
	for range 5000 {
		_, _ = output.Write([]byte("a line\n"))
	}
	if got := output.String(); len(got) > 2*tailBytes || !strings.HasPrefix(got, "a line\n") {
		t.Errorf("kept %d bytes, from %.10q", len(got), got)
	}
}

func TestUsageCoversTheWholeGroup(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("there is no /proc")
	}
	if cost := usageOf(syscall.Getpgrp()); cost.Memory < 1<<20 {
		t.Errorf("this test's own group has %+v", cost)
	}
}
