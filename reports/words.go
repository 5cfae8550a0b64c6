package reports

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// title is the verdict of a whole run in a few words.
func (r Run) title() string {
	counts := map[Verdict]int{}
	for _, result := range r.Results {
		counts[result.Verdict]++
	}
	switch all := len(r.Results); {
	case all == 1 && r.Results[0].Verdict == r.Verdict:
		return r.Results[0].Headline()
	case r.Verdict == Violated:
		return fmt.Sprintf("%d of %s violated", counts[Violated], Count(all, "guarantee"))
	case r.Verdict == Holds:
		return fmt.Sprintf("All %d guarantees hold", all)
	case counts[Inconclusive] > 0:
		return fmt.Sprintf("%d of %s inconclusive", counts[Inconclusive], Count(all, "guarantee"))
	}
	return "The run is inconclusive"
}

// doubt says what is amiss with a run as a whole, if anything.
func (r Run) doubt() string {
	if len(r.MissingShards) == 0 || strings.Contains(strings.ToLower(r.Reason), "shard") {
		return r.Reason
	}
	sentence := "%s Shards %s of %d are missing."
	if len(r.MissingShards) == 1 {
		sentence = "%s Shard %s of %d is missing."
	}
	return strings.TrimSpace(fmt.Sprintf(sentence, r.Reason, joinNumbers(r.MissingShards, ", "), r.Shards))
}

func joinNumbers(numbers []int, separator string) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", separator)
}

// thousands writes a number as in "100,000".
func thousands[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// lapse writes seconds to the precision that a reader wants.
func lapse(seconds float64) string {
	switch whole := time.Duration(seconds * float64(time.Second)).Round(time.Second); {
	case seconds > 0 && seconds < 0.0995:
		return fmt.Sprintf("%.0f ms", max(1, seconds*1000))
	case whole < time.Minute:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", seconds), ".0") + " s"
	case whole < time.Hour:
		return strings.TrimSuffix(fmt.Sprintf("%d min %d s", whole/time.Minute, whole%time.Minute/time.Second), " 0 s")
	default:
		return strings.TrimSuffix(fmt.Sprintf("%d h %d min", whole/time.Hour, whole%time.Hour/time.Minute), " 0 min")
	}
}

func (r Result) fired() (faults int) {
	for _, tried := range r.Tried {
		faults += tried.Fired
	}
	return faults
}

func (t Trend) words() string { return strings.ReplaceAll(string(t), "-", " ") }
