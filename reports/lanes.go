package reports

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/onceover-dev/onceover/properties/history"
)

// Widths are in the style sheet's unit.
const (
	partitionWidth, crowdedPartitionWidth = 24, 17
	instanceWidth, crowdedInstanceWidth   = 12, 8
	crowdedLanes                          = 4
	foldedSeconds                         = 1
)

// A course is a timeline on a grid. Time runs down the rows, which count from 1.
// Partitions that are only read stand left of the instances, and the others right.
type course struct {
	Width int
	Lanes []column
	Rows  []moment
	Bars  []bar
	// End is the line below the last row.
	End int

	partitions map[string]int
	instances  map[int]int
}

type column struct {
	Name, Class string
	X, Width    int
}

// Topic and Index are the parts of a lane's name, which may break between them.
func (c column) Topic() string { return strings.TrimSuffix(c.Name, c.Index()) }

func (c column) Index() string {
	if at := strings.LastIndex(c.Name, "["); at >= 0 {
		return c.Name[at:]
	}
	return ""
}

// A moment is a step, or else a fold between two.
type moment struct {
	*Step
	Row        int
	Fold       string
	Cut        bool
	Verb, Rest string
	Class      string
	X          int
	Arrows     []arrow
}

// An arrow joins an instance and the partition at X.
type arrow struct {
	Label, Class   string
	X, Left, Width int
}

// A bar is a stretch of an instance's lane: its life, a transaction, a rebalance or a freeze.
type bar struct {
	Class       string
	X, From, To int
}

func layOut(t *Timeline, output string) course {
	c := course{partitions: map[string]int{}, instances: map[int]int{}}
	c.addLanes(t.Steps, name(output))
	cut := t.StepsCut
	for i := range t.Steps {
		step := &t.Steps[i]
		idle := 0.0
		if i > 0 {
			idle = step.Seconds - t.Steps[i-1].Seconds
		}
		c.fold(step.CutBefore, idle)
		c.addStep(step)
		cut -= step.CutBefore
	}
	c.fold(cut, 0)
	c.End = len(c.Rows) + 1
	for _, instance := range slices.Sorted(maps.Keys(c.instances)) {
		c.addBars(instance)
	}
	return c
}

func (c *course) addLanes(steps []Step, output string) {
	var read, written []string
	for _, step := range steps {
		for _, touch := range step.Reads {
			read = appendNew(read, touch.Lane)
		}
		for _, touch := range step.Writes {
			written = appendNew(written, touch.Lane)
		}
		if step.Instance > 0 {
			c.instances[step.Instance] = 0
		}
	}
	isOutput := func(lane string) bool { return lane == output || strings.HasPrefix(lane, output+"[") }
	if output != "" && !slices.ContainsFunc(written, isOutput) {
		written = append(written, output) // an empty lane shows that nothing came
	}
	read = slices.DeleteFunc(read, func(lane string) bool { return slices.Contains(written, lane) })
	slices.Sort(read)
	slices.Sort(written)
	slices.SortStableFunc(written, func(a, b string) int { return rank(isOutput(b)) - rank(isOutput(a)) })

	wide, narrow := partitionWidth, instanceWidth
	if len(read)+len(written) > crowdedLanes {
		wide = crowdedPartitionWidth
	}
	if len(c.instances) > crowdedLanes {
		narrow = crowdedInstanceWidth
	}
	for _, lane := range read {
		c.partitions[lane] = c.addLane(lane, "partition", wide)
	}
	for _, instance := range slices.Sorted(maps.Keys(c.instances)) {
		c.instances[instance] = c.addLane("#"+strconv.Itoa(instance), "instance", narrow)
	}
	for _, lane := range written {
		c.partitions[lane] = c.addLane(lane, "partition"+flag(isOutput(lane), "output"), wide)
	}
}

func (c *course) addLane(name, class string, width int) (x int) {
	x = c.Width + width/2
	c.Lanes, c.Width = append(c.Lanes, column{name, class, x, width}), c.Width+width
	return x
}

// flag is a class to append, if it applies.
func flag(applies bool, class string) string {
	if applies {
		return " " + class
	}
	return ""
}

func (c *course) fold(steps int, seconds float64) {
	var words []string
	if steps > 0 {
		words = append(words, Count(steps, "step")+" left out")
	}
	if seconds >= foldedSeconds {
		words = append(words, lapse(seconds)+" later")
	}
	if len(words) > 0 {
		c.Rows = append(c.Rows, moment{Row: len(c.Rows) + 1, Fold: strings.Join(words, ", "), Cut: steps > 0})
	}
}

var stepShapes = map[history.Class]string{
	history.Fetch: "read", history.OffsetFetch: "resume", history.OffsetCommit: "commit", history.TxnOffsetCommit: "commit",
	history.EndTxn: "end", history.Join: "group", history.Sync: "group", history.Crash: "death", history.Exit: "death",
}

func (c *course) addStep(step *Step) {
	m := moment{Step: step, Row: len(c.Rows) + 1, Verb: step.Text, Class: stepShapes[step.Class], X: c.instances[step.Instance]}
	if len(step.Writes) > 0 {
		m.Class = "write"
	}
	if verb, rest, padded := strings.Cut(step.Text, "  "); padded {
		m.Verb, m.Rest = verb, strings.TrimLeft(rest, " ")
	}
	inward := step.Class == history.Fetch || step.Class == history.OffsetFetch
	for _, touch := range slices.Concat(step.Reads, step.Writes) {
		x := c.partitions[touch.Lane]
		from := m.X
		if step.Instance <= 0 {
			from = x
		}
		m.Arrows = append(m.Arrows, arrow{touch.Label, "arrow" + flag(x > from, "east") + flag(inward, "in"), x, min(x, from), max(x-from, from-x)})
	}
	m.Class += flag(step.Failed, "failed") + flag(step.Undone, "undone") + flag(step.Fault != "", "struck") + flag(step.Instance <= 0, "harness")
	c.Rows = append(c.Rows, m)
}

// addBars lets a bar whose start or end was left out begin or end in that cut.
func (c *course) addBars(instance int) {
	var bars []*bar
	open := map[string]*bar{}
	begin := func(what, class string, row int) {
		if open[what] == nil {
			open[what] = &bar{class, c.instances[instance], row, c.End}
			bars = append(bars, open[what])
		}
	}
	end := func(row int, whats ...string) {
		for _, what := range whats {
			if b := open[what]; b != nil {
				b.To = row
				delete(open, what)
			}
		}
	}
	begin("life", "life", 1)
	transaction, seen := 0, false
	own := func(m moment) bool { return m.Step != nil && m.Instance == instance }
	for i, m := range c.Rows {
		switch rest := c.Rows[i:]; {
		case m.Cut && !seen:
			bars[0].From = m.Row
		case m.Cut && !slices.ContainsFunc(rest, own):
			end(m.Row, "life", "transaction", "rebalance", "frozen")
		case m.Cut && !slices.ContainsFunc(rest, func(later moment) bool { return own(later) && later.Transaction == transaction }):
			end(m.Row, "transaction")
		}
		if !own(m) {
			continue
		}
		seen = true
		if m.Transaction != 0 && m.Transaction != transaction {
			transaction = m.Transaction
			end(m.Row, "transaction")
			begin("transaction", "transaction"+flag(m.Undone, "undone"), m.Row)
		}
		switch m.Step.Class {
		case history.Start:
			bars[0].From = m.Row
		case history.Join:
			begin("rebalance", "rebalance", m.Row)
		case history.Sync, history.OffsetFetch, history.Fetch: // KIP-848 has no sync
			if !m.Failed {
				end(m.Row, "rebalance")
			}
		case history.EndTxn:
			if !m.Failed {
				end(m.Row, "transaction")
			}
		case history.Freeze:
			begin("frozen", "frozen", m.Row)
		case history.Thaw:
			end(m.Row, "frozen")
		case history.Crash, history.Exit, history.Stopped:
			end(m.Row, "life", "transaction", "rebalance", "frozen")
		}
	}
	for _, b := range bars {
		if b.To > b.From {
			b.Class += flag(b.To == c.End, "unending")
			c.Bars = append(c.Bars, *b)
		}
	}
}
