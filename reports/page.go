package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/onceover-dev/onceover/properties"
)

// openCards is how many violations are unfolded at first.
const openCards = 3

// A page is a run, arranged for the templates.
type page struct {
	Run
	Title, Doubt string
	Guarantees   []properties.Guarantee
	Clusters     []string
	Fired        int
	SoakEvents   int
	Processors   []*processor
	Cards        []*card
	Heat         heatMap
}

// A processor is one result on a page.
type processor struct {
	Result
	ID     string
	Fired  int
	Cards  []*card
	Heat   heatMap
	Charts *soakCharts
}

// A card is one violation on a page.
type card struct {
	Violation
	ID, Processor string
	Open          bool
	// LeftOut says that the page had no room for the timeline.
	LeftOut bool
}

func newPage(r Run) *page {
	p := &page{
		Run: r, Title: r.title(), Doubt: r.doubt(), Heat: newHeatMap(r.Results...),
		Guarantees: []properties.Guarantee{properties.AtMostOnce, properties.AtLeastOnce, properties.ExactlyOnce},
	}
	gravestFirst := func(a, b Result) int {
		return cmp.Or(gravity(b.Verdict)-gravity(a.Verdict), rank(a.hasNew())-rank(b.hasNew()))
	}
	for i, result := range slices.SortedStableFunc(slices.Values(r.Results), gravestFirst) {
		one := &processor{Result: result, ID: fmt.Sprint("p", i+1), Fired: result.fired(), Heat: newHeatMap(result)}
		for _, v := range result.Violations {
			c := &card{Violation: v, ID: fmt.Sprint("v", len(p.Cards)+1), Processor: result.Name, Open: len(p.Cards) < openCards}
			one.Cards, p.Cards = append(one.Cards, c), append(p.Cards, c)
		}
		if result.Soak != nil {
			one.Charts = newSoakCharts(result.Soak)
			p.SoakEvents += int(result.Soak.Events)
		}
		if result.Cluster != "" {
			p.Clusters = appendNew(p.Clusters, result.Cluster)
		}
		p.Fired, p.Processors = p.Fired+one.Fired, append(p.Processors, one)
	}
	return p
}

// Only is the processor of a page that has but one.
func (p *page) Only() *processor {
	if len(p.Processors) == 1 {
		return p.Processors[0]
	}
	return nil
}

func (r Result) hasNew() bool {
	return slices.ContainsFunc(r.Violations, func(v Violation) bool { return v.Trend == New })
}

var turnWords = map[properties.Kind]string{
	properties.Lost: "lost here", properties.Duplicated: "duplicated here", properties.Unexpected: "appears here",
	properties.Reordered: "out of order here", properties.WrongAggregate: "ends wrong here", properties.CrashLoop: "dies here",
}

// Turn labels the step at which a record went wrong.
func (c *card) Turn() string { return cmp.Or(turnWords[c.Kind], "gets no further") }

// Course lays the timeline out.
func (c *card) Course() course { return layOut(c.Timeline, c.Output) }
