package reports

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/onceover-dev/onceover/properties/history"
)

const heatLevels = 5

// A heatMap counts the firings of each kind of fault at each class of step.
type heatMap struct {
	Steps []string
	Rows  []heatRow
	// Never lists the kinds that have no row, since no step is known for them.
	Never []string
	// Tried and Untried count cells, and Most is the hottest one's firings.
	Tried, Untried, Most int
	Blamed               bool
}

type heatRow struct {
	Fault string
	Fired int
	Cells []heatCell
}

type heatCell struct {
	Fired, Level int
	// Blamed says that the case of a violation has a fault here.
	Untried, Blamed bool
}

// stepOrder follows a processor's life. Other classes come last.
var stepOrder = []history.Class{
	history.Metadata, history.FindCoordinator, history.InitProducer, history.Join, history.Sync, history.OffsetFetch, history.ListOffsets,
	history.Wave, history.Fetch, history.AddPartitions, history.Produce, history.Effect, history.AddOffsets, history.TxnOffsetCommit,
	history.EndTxn, history.OffsetCommit, history.Heartbeat, history.Idle, history.Leave,
}

func newHeatMap(results ...Result) (m heatMap) {
	var kinds, never []string
	fired, blamed := map[[2]string]int{}, map[[2]string]bool{}
	for _, result := range results {
		for _, tried := range slices.Concat(result.Tried, result.Untried) {
			fired[[2]string{tried.Fault, tried.Step}] += tried.Fired
			m.Most = max(m.Most, fired[[2]string{tried.Fault, tried.Step}])
			kinds, m.Steps = appendNew(kinds, tried.Fault), appendNew(m.Steps, tried.Step)
		}
		never = appendNew(never, result.NotTried...)
		for _, v := range result.Violations {
			for _, spelling := range v.Faults {
				kind, rest, _ := strings.Cut(spelling, " ")
				for word := range strings.FieldsSeq(rest) {
					blamed[[2]string{kind, word}] = true
				}
			}
		}
	}
	m.Never = slices.DeleteFunc(never, func(kind string) bool { return slices.Contains(kinds, kind) })
	order := func(step string) uint { return uint(slices.Index(stepOrder, history.Class(step))) }
	slices.SortFunc(m.Steps, func(a, b string) int { return cmp.Or(cmp.Compare(order(a), order(b)), cmp.Compare(a, b)) })
	for _, kind := range kinds {
		row := heatRow{Fault: kind}
		for _, step := range m.Steps {
			n, possible := fired[[2]string{kind, step}]
			cell := heatCell{Fired: n, Untried: possible && n <= 0, Blamed: n > 0 && blamed[[2]string{kind, step}]}
			if n > 0 {
				m.Tried++
				cell.Level = 1 + int((heatLevels-1)*math.Log(float64(n))/math.Log(float64(max(m.Most, heatLevels))))
			} else if possible {
				m.Untried++
			}
			m.Blamed, row.Fired, row.Cells = m.Blamed || cell.Blamed, row.Fired+n, append(row.Cells, cell)
		}
		m.Rows = append(m.Rows, row)
	}
	return m
}

// Unfired lists the kinds that never fired.
func (m heatMap) Unfired() (kinds []string) {
	for _, row := range m.Rows {
		if row.Fired == 0 {
			kinds = append(kinds, row.Fault)
		}
	}
	return append(kinds, m.Never...)
}

// appendNew appends those that the list lacks.
func appendNew(list []string, more ...string) []string {
	for _, one := range more {
		if !slices.Contains(list, one) {
			list = append(list, one)
		}
	}
	return list
}
