package main

import (
	"io"
	"os"
	"testing"

	"github.com/onceover-dev/onceover/cmd/onceover/internal/config"
)

func TestInitNeverOverwrites(t *testing.T) {
	t.Chdir(t.TempDir())
	cmd := initCommand()
	cmd.SetOut(io.Discard)
	if err := cmd.RunE(cmd, nil); err != nil {
		t.Fatal(err)
	}
	if _, err := config.Load(config.DefaultPath); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(config.DefaultPath, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := cmd.RunE(cmd, nil)
	if kept, _ := os.ReadFile(config.DefaultPath); err == nil || string(kept) != "mine" {
		t.Errorf("a second init gave %v and left %q", err, kept)
	}
}
