package main

import (
	"github.com/spf13/cobra"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/processors"
	"github.com/onceover-dev/onceover/properties"
)

// completeName leaves the words of a command to the shell.
func completeName(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if anyChanged(cmd, commandFlags) {
		return nil, cobra.ShellCompDirectiveDefault
	}
	for _, p := range processors.All() {
		names = append(names, p.Name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeFlags offers the values of each flag that has a fixed set.
func completeFlags(cmd *cobra.Command) {
	for flag, values := range map[string][]string{
		"guarantee": {string(properties.AtMostOnce), string(properties.AtLeastOnce), string(properties.ExactlyOnce)},
		"faults":    append(faults.Kinds(), "none", "default", "all"),
		"cluster":   {"embedded", "local", "container"},
		"encoding":  {"lines", "kcat", "kcat-base64"},
		"sasl":      {"plain", "scram-sha-256", "scram-sha-512"},
	} {
		if cmd.Flag(flag) != nil {
			cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
		}
	}
}
