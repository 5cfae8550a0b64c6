package reports

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A plot is drawn on a square of plotSize, which the page stretches.
const (
	plotSize   = 1000
	plotPoints = 500
	plotPins   = 200
	// Past this many, faults are marked by short ticks, since lines would hide the curves.
	fullFaultLines = 60
)

// soakCharts draws a soak in a size that does not grow with its length.
type soakCharts struct {
	Events, Outputs, Faults int
	Seconds                 float64
	Times                   []tick
	// Marks is the path of the faults.
	Marks                     string
	Throughput, Lag, Recovery plot
	Kinds                     []recoveries
	// Thinned says that a pin stands for the slowest of several faults.
	Thinned bool
}

type plot struct {
	Name   string
	Levels []tick
	Curves []curve
	Pins   []pin
	// Charts is for the time axis, which all plots share.
	Charts *soakCharts

	top float64
}

// A tick is a label at a percentage of its axis.
type tick struct {
	At    float64
	Label string
}

type curve struct{ Class, Path string }

type pin struct {
	X, Y  float64
	Title string
	Never bool
}

// recoveries sums up one kind of fault.
type recoveries struct {
	Fault         string
	Fired, Never  int
	Median, Worst string
}

func newSoakCharts(soak *Soak) *soakCharts {
	c := &soakCharts{Events: int(soak.Events), Outputs: int(soak.Outputs), Faults: len(soak.Faults), Kinds: sumRecoveries(soak.Faults)}
	for _, sample := range soak.Samples {
		c.Seconds = max(c.Seconds, sample.Seconds)
	}
	for _, fault := range soak.Faults {
		c.Seconds = max(c.Seconds, fault.Seconds)
	}
	for at, step := 0.0, timeStep(c.Seconds); at <= c.Seconds; at += step {
		c.Times = append(c.Times, tick{percent(c.share(at)), lapse(at)})
	}
	samples := thin(soak.Samples)
	var rate, lag float64
	for _, s := range samples {
		rate, lag = max(rate, s.In, s.Out), max(lag, float64(s.Lag))
	}
	c.Throughput, c.Lag = c.newPlot("Throughput", rate, amount), c.newPlot("Lag", lag, amount)
	c.Throughput.addCurve("sent", samples, func(s Sample) float64 { return s.In })
	c.Throughput.addCurve("written", samples, func(s Sample) float64 { return s.Out })
	c.Lag.addCurve("lag", samples, func(s Sample) float64 { return float64(s.Lag) })
	c.addFaults(soak.Faults)
	return c
}

func (c *soakCharts) share(seconds float64) float64 { return seconds / cmp.Or(c.Seconds, 1) }

func percent(share float64) float64 { return math.Round(share*1e4) / 100 }

func timeStep(seconds float64) float64 {
	const most = 6
	for _, step := range []float64{1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800} {
		if seconds <= most*step {
			return step
		}
	}
	return 3600 * math.Ceil(seconds/3600/most)
}

// thin keeps the mean of the rates and the peak of the lag.
func thin(samples []Sample) (thinned []Sample) {
	for group := range slices.Chunk(samples, max(1, (len(samples)+plotPoints-1)/plotPoints)) {
		var sum Sample
		for _, s := range group {
			sum = Sample{s.Seconds, sum.In + s.In/float64(len(group)), sum.Out + s.Out/float64(len(group)), max(sum.Lag, s.Lag)}
		}
		thinned = append(thinned, sum)
	}
	return thinned
}

// newPlot gives the axis a round top, with a round half.
func (c *soakCharts) newPlot(name string, most float64, label func(float64) string) plot {
	most = cmp.Or(most, 2)
	unit := math.Pow(10, math.Floor(math.Log10(most)))
	p := plot{Name: name, Charts: c, top: 10 * unit}
	for _, times := range []float64{8, 6, 4, 3, 2, 1} {
		if times*unit >= most {
			p.top = times * unit
		}
	}
	p.Levels = []tick{{0, "0"}, {50, label(p.top / 2)}, {100, label(p.top)}}
	return p
}

func amount(n float64) string {
	if n == math.Trunc(n) {
		return thousands(int64(n))
	}
	return strconv.FormatFloat(n, 'g', 3, 64)
}

func (p *plot) addCurve(class string, samples []Sample, value func(Sample) float64) {
	var path strings.Builder
	for _, s := range samples {
		fmt.Fprintf(&path, "%.0f,%.0f ", plotSize*p.Charts.share(s.Seconds), plotSize*(1-value(s)/p.top))
	}
	p.Curves = append(p.Curves, curve{class, path.String()})
}

func (c *soakCharts) addFaults(faults []SoakFault) {
	slowest, marks, worst := map[int]SoakFault{}, map[int]bool{}, 0.0
	for i, fault := range faults {
		slot := i
		if c.Thinned = len(faults) > plotPins; c.Thinned {
			slot = int(plotPins * c.share(fault.Seconds))
		}
		if other, taken := slowest[slot]; !taken || fault.Recovery < 0 || other.Recovery >= 0 && fault.Recovery > other.Recovery {
			slowest[slot] = fault
		}
		marks[int(math.Round(plotSize*c.share(fault.Seconds)))], worst = true, max(worst, fault.Recovery)
	}
	length := plotSize
	if len(faults) > fullFaultLines {
		length /= 20
	}
	var path strings.Builder
	for _, x := range slices.Sorted(maps.Keys(marks)) {
		fmt.Fprintf(&path, "M%d 0v%d", x, length)
	}
	c.Marks, c.Recovery = path.String(), c.newPlot("Recovery time", worst, lapse)
	for _, slot := range slices.Sorted(maps.Keys(slowest)) {
		fault := slowest[slot]
		height, outcome := fault.Recovery/c.Recovery.top, "recovered in "+lapse(fault.Recovery)
		if fault.Recovery < 0 {
			height, outcome = 1, "never recovered"
		}
		title := fmt.Sprintf("%s, at %s: %s", name(fault.Fault), lapse(fault.Seconds), outcome)
		c.Recovery.Pins = append(c.Recovery.Pins, pin{percent(c.share(fault.Seconds)), percent(height), title, fault.Recovery < 0})
	}
}

func sumRecoveries(faults []SoakFault) (kinds []recoveries) {
	times := map[string][]float64{}
	for _, fault := range faults {
		kind, _, _ := strings.Cut(fault.Fault, " ")
		times[kind] = append(times[kind], fault.Recovery)
	}
	for _, kind := range slices.Sorted(maps.Keys(times)) {
		fired := len(times[kind])
		recovered := slices.DeleteFunc(times[kind], func(seconds float64) bool { return seconds < 0 })
		slices.Sort(recovered)
		sum := recoveries{Fault: kind, Fired: fired, Never: fired - len(recovered)}
		if n := len(recovered); n > 0 {
			sum.Median, sum.Worst = lapse((recovered[(n-1)/2]+recovered[n/2])/2), lapse(recovered[n-1])
		}
		kinds = append(kinds, sum)
	}
	return kinds
}
