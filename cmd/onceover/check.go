package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors"
)

func checkCommand() *cobra.Command {
	var (
		flags  shared
		events string
		format harness.Format
	)
	cmd := &cobra.Command{
		Use:               "check NAME",
		Short:             "Check a processor against its guarantee",
		Example:           "  onceover check speed/auto-commit",
		ValidArgsFunction: completeName,
	}
	flags.register(cmd)
	flags.registerSearch()
	cmd.Flags().StringVar(&events, "events", "", "a `file` with one event on each line")
	cmd.Flags().StringVar(&format.KeySeparator, "key-separator", "", "what splits a key off each line of --events")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return errors.New("check needs one processor: \"onceover list\" shows them")
		}
		processor, err := processors.Named(args[0])
		if err != nil {
			return err
		}
		spec := processor.Spec
		if events != "" {
			topics := spec.Input.Topics()
			if len(topics) == 0 {
				return errors.New(spec.Name + " reads no topic: leave out --events")
			}
			spec.Input = format.File(topics[0], events)
		}
		if err := flags.apply(&spec); err != nil {
			return err
		}
		return flags.conclude(cmd, spec, harness.Explore)
	}
	return cmd
}
