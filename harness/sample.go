package harness

import (
	"slices"

	"pgregory.net/rapid"
)

// draw returns up to n events, taking from each source in turn. If asked, a
// sample includes an event of each shape.
func (in Input) draw(t *rapid.T, n int, unusual bool) (events []Record) {
	shares, drawn := in.shares(n), make([][]Record, len(in.sources))
	var lead []Record
	leader := in.leader()
	if leader >= 0 {
		lead = in.sources[leader].draw(t, shares[leader], unusual, nil)
		drawn[leader] = lead
	}
	for i, s := range in.sources {
		if i != leader {
			drawn[i] = s.draw(t, shares[i], unusual, lead)
		}
	}
	for i := range n {
		for source, records := range drawn {
			if i < len(records) {
				records[i].Topic = in.sources[source].topic
				events = append(events, records[i])
			}
		}
	}
	return events
}

// shares deals n events out among the sources, for as long as each has any.
func (in Input) shares(n int) []int {
	shares := make([]int, len(in.sources))
	for turn, left := 0, n; turn < n; turn++ {
		for i, s := range in.sources {
			if left > 0 && (s.generator != nil || turn < len(s.listed)) {
				shares[i]++
				left--
			}
		}
	}
	return shares
}

// leader is the list whose keys the others follow, so that a join finds
// partners in a sample. It has the fewest keys, and is -1 if none has any.
func (in Input) leader() int {
	leader := -1
	for i, s := range in.sources {
		if len(s.groups) > 0 && (leader < 0 || len(s.groups) < len(in.sources[leader].groups)) {
			leader = i
		}
	}
	return leader
}

func (s source) draw(t *rapid.T, n int, unusual bool, lead []Record) []Record {
	if s.generator != nil {
		return rapid.SliceOfN(s.generator, n, n).Draw(t, s.topic)
	}
	var kept []int
	if unusual {
		kept = s.unusual[:min(len(s.unusual), n/4)]
	}
	indexes := s.partners(lead)
	taken := make(map[int]bool, len(indexes))
	for _, index := range indexes {
		taken[index] = true
	}
	indexes = append(indexes, slices.DeleteFunc(s.sample(t, n, kept), func(index int) bool { return taken[index] })...)
	for i := len(indexes) - 1; i >= 0 && len(indexes) > n; i-- {
		if !slices.Contains(kept, indexes[i]) {
			indexes = slices.Delete(indexes, i, i+1)
		}
	}
	return convert(indexes, func(index int) Record { return s.listed[index] })
}

// partners pairs each event of a key in lead with the next one of that key here.
func (s source) partners(lead []Record) (indexes []int) {
	paired := map[int]int{}
	for _, event := range lead {
		if group, ok := s.groups[string(event.Key)]; ok && event.Key != nil && paired[group] < len(s.byKey[group]) {
			indexes = append(indexes, s.byKey[group][paired[group]])
			paired[group]++
		}
	}
	return indexes
}

// sample adds to kept the first events of a run of keys, until there are about n.
func (s source) sample(t *rapid.T, n int, kept []int) []int {
	if n >= len(s.listed) {
		return slices.Sorted(slices.Values(slices.Concat(s.byKey...)))
	}
	first := spread(t, len(s.byKey))
	perKey := max(n/8, n/len(s.byKey)+1)
	indexes := slices.Clone(kept)
	for i := 0; i < len(s.byKey) && len(indexes) < n; i++ {
		group := s.byKey[(first+i)%len(s.byKey)]
		indexes = append(indexes, group[:min(len(group), perKey)]...)
	}
	slices.Sort(indexes)
	return slices.Compact(indexes)
}
