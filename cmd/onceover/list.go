package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/onceover-dev/onceover/processors"
	"github.com/onceover-dev/onceover/properties"
)

func listCommand() *cobra.Command {
	type entry struct {
		Name      string               `json:"name"`
		Guarantee properties.Guarantee `json:"guarantee"`
		Breaks    properties.Kind      `json:"breaks,omitempty"`
		About     string               `json:"about"`
	}
	var asJSON bool
	cmd := &cobra.Command{Use: "list", Short: "List the reference processors", Args: cobra.NoArgs}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var entries []entry
		for _, p := range processors.All() {
			entries = append(entries, entry{p.Name, p.Guarantee, p.Breaks, p.About})
		}
		if asJSON {
			encoder := json.NewEncoder(cmd.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(entries)
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(table, "NAME\tCLAIMS\tBREAKS\tABOUT")
		for _, e := range entries {
			_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", e.Name, e.Guarantee, cmp.Or(e.Breaks, "-"), e.About)
		}
		return table.Flush() // it reports a failed write
	}
	return cmd
}
