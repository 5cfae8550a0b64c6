package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors"
	"github.com/onceover-dev/onceover/reports"
)

func replayCommand() *cobra.Command {
	var flags shared
	cmd := &cobra.Command{
		Use:     "replay CASE",
		Short:   "Run a saved case again",
		Example: "  onceover replay onceover-results/speed-auto-commit/lost.json",
	}
	flags.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return errors.New("replay needs the path of one case")
		}
		saved, err := harness.ReadCase(args[0])
		if err != nil {
			return err
		}
		processor, err := processors.Named(saved.Processor)
		if err != nil {
			return fmt.Errorf("%s is a case of %q, which is not a reference processor: if a Go test saved it, that test replays it", saved.Path, saved.Processor)
		}
		spec := processor.Spec
		spec.Guarantee = cmp.Or(saved.Guarantee, spec.Guarantee)
		if err := flags.apply(&spec); err != nil {
			return err
		}
		return flags.conclude(cmd, spec, func(ctx context.Context, spec harness.Spec) (reports.Result, error) {
			return harness.Replay(ctx, spec, saved)
		})
	}
	return cmd
}
