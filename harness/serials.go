package harness

import (
	"fmt"
	"maps"
	"slices"

	"github.com/onceover-dev/onceover/harness/internal/database"
	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
)

// diagnoseSerials finds a column that the database counts up, which a rollback
// makes skip. With several partitions the two reference runs disagree on it, since
// they take the events in different orders. With one they would not.
func (w *world) diagnoseSerials(h *history.History) error {
	if len(h.Input) < sweepShape.events || slices.ContainsFunc(h.Input, func(event Record) bool { return event.Home() != h.Input[0].Home() }) {
		return nil
	}
	for _, output := range w.spec.Outputs {
		columns := output.serials(w.dumps.latest[output.Name], h.Input)
		if len(columns) > 0 && !output.modelled() && output.Identity == "" {
			return inconclusive(fmt.Sprintf("In %s, %s counts the rows, as a serial ID does, and a fault would make it skip. Leave that out with %s.",
				output.Name, quoted(columns), w.setting("ignore", columns...)))
		}
	}
	return nil
}

// withSerials names the serial IDs by which two runs differ. Both have the same
// numbers, on other rows, so comparing the columns one by one does not find them.
func withSerials(d *properties.Difference, output Output, a, b *history.History) *properties.Difference {
	if output.Database == nil || len(d.Ignore) > 0 {
		return d
	}
	rows := a.Output[output.Name]
	if output.rule().Table {
		final := map[string]Record{}
		for _, row := range rows {
			final[string(row.Key)] = row
		}
		rows = slices.Collect(maps.Values(final))
	}
	serials := output.serials(valuesOf(rows), a.Input)
	output.Ignore = slices.Concat(output.Ignore, serials)
	if rest := properties.Differ(output.rule(), a.Output[output.Name], b.Output[output.Name]); rest == nil {
		d.Ignore = serials
	} else if len(rest.Ignore) > 0 {
		d.Ignore = append(serials, rest.Ignore...)
	}
	return d
}

func (o Output) serials(rows [][]byte, events []Record) []string {
	return slices.DeleteFunc(database.Counters(rows, valuesOf(events)), func(column string) bool { return slices.Contains(o.Ignore, column) })
}

func valuesOf(records []Record) [][]byte {
	return convert(records, func(record Record) []byte { return record.Value })
}
