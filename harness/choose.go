package harness

import (
	"slices"

	"github.com/onceover-dev/onceover/properties/history"
)

// chooseLastWave prefers new partitions, to show progress in each, and earlier
// keys, to show their state. It keeps the candidates' order.
func (s Spec) chooseLastWave(candidates []Record, earlierKeys map[string]bool, n int) (wave []Record) {
	chosen, visited := map[int]bool{}, map[history.Partition]bool{}
	for _, want := range []struct{ fresh, reused bool }{{true, true}, {true, false}, {false, true}, {false, false}} {
		for i, event := range candidates {
			event.Partition = s.partitionOf(event, i)
			if len(chosen) < n && (!want.fresh || !visited[event.Home()]) && (!want.reused || earlierKeys[string(event.Key)]) {
				chosen[i], visited[event.Home()] = true, true
			}
		}
	}
	for i, event := range candidates {
		if chosen[i] {
			wave = append(wave, event)
		}
	}
	return wave
}

// keptApart drops events that repeat an earlier one, or its modelled output.
func (s Spec) keptApart(pool []Record) []Record {
	seen := map[string]bool{}
	kept := slices.DeleteFunc(slices.Clone(pool), func(event Record) bool {
		marks := []string{event.Topic + "\x00" + string(event.Key) + "\x00" + string(event.Value)}
		for _, output := range s.Outputs {
			if output.Model != nil && !output.Table {
				for _, record := range output.Model(event) {
					marks = append(marks, output.Name+"\x00"+string(record.Key)+"\x00"+string(record.Value))
				}
			}
		}
		repeats := slices.ContainsFunc(marks, func(mark string) bool { return seen[mark] })
		for _, mark := range marks {
			seen[mark] = true
		}
		return repeats
	})
	if len(kept) < min(len(pool), 8) {
		return pool // too few kinds of event to be choosy
	}
	return kept
}

// hotKeysFirst moves to the front, for each wave, events of the commonest key
// of each partition, so that state is built, moved and read again, and two
// events of a key travel together. Each key's events keep their order.
func (s Spec) hotKeysFirst(pool []Record, waves int) []Record {
	indexes, hot := map[string][]int{}, map[history.Partition]string{}
	var homes []history.Partition
	for i, event := range pool {
		if event.Key == nil {
			continue
		}
		key, home := event.Topic+"\x00"+string(event.Key), history.Partition{Topic: event.Topic, Index: s.partitionOf(event, 0)}
		if indexes[key] = append(indexes[key], i); hot[home] == "" {
			homes = append(homes, home)
		}
		if len(indexes[key]) > len(indexes[hot[home]]) {
			hot[home] = key
		}
	}
	var front []Record
	moved := map[int]bool{}
	for wave := 0; wave <= waves && len(homes) > 0; wave++ {
		// Of three events, the first two share a key, and the keys take turns at that.
		for _, turn := range []int{wave, wave, wave + 1} {
			if key := hot[homes[turn%len(homes)]]; len(indexes[key]) > 0 {
				front, moved[indexes[key][0]], indexes[key] = append(front, pool[indexes[key][0]]), true, indexes[key][1:]
			}
		}
	}
	for i, event := range pool {
		if !moved[i] {
			front = append(front, event)
		}
	}
	return front
}
