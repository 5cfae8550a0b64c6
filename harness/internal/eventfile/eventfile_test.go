package eventfile

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/onceover-dev/onceover/properties/history"
)

// numbered writes events whose values count up within each key. With no keys, they are null.
func numbered(t testing.TB, events, keys int) string {
	var data []byte
	for i := range events {
		if keys == 0 {
			data = fmt.Appendf(data, "%d\n", i)
		} else {
			data = fmt.Appendf(data, "k%d|%d\n", i%keys, i/keys)
		}
	}
	path := filepath.Join(t.TempDir(), "events")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSampleKeepsTheStartOfEachKey(t *testing.T) {
	for _, keys := range []int{1, 3, 1000, 100_000} {
		events, err := Sample(numbered(t, 100_000, keys), Lines("|"))
		if err != nil || len(events) < keptEvents/4 || len(events) > keptEvents {
			t.Fatalf("%d keys: %d events, %v", keys, len(events), err)
		}
		next := map[string]int{}
		for _, event := range events {
			if want := strconv.Itoa(next[string(event.Key)]); string(event.Value) != want {
				t.Fatalf("%d keys: %s has %s where %s belongs", keys, event.Key, event.Value, want)
			}
			next[string(event.Key)]++
		}
	}
}

func TestSampleSpansTheFileAtLinearCost(t *testing.T) {
	allocated := func(size int) uint64 {
		path := numbered(t, size, 0)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		events, err := Sample(path, Lines(""))
		runtime.ReadMemStats(&after)
		if err != nil || len(events) > keptEvents {
			t.Fatalf("%d events, %v", len(events), err)
		}
		if last, _ := strconv.Atoi(string(events[len(events)-1].Value)); last < size*99/100 {
			t.Errorf("the sample of %d ends at %d", size, last)
		}
		return after.TotalAlloc - before.TotalAlloc
	}
	if small, large := allocated(50_000), allocated(400_000); large > 8*small {
		t.Errorf("8 times the events took %d bytes, against %d", large, small)
	}
}

func TestSampleBoundsItsBytes(t *testing.T) {
	var kept sample
	event := history.Record{Headers: []history.Header{{Value: make([]byte, 1<<20)}}}
	for line := range 1000 {
		kept.add(event, line)
	}
	if got := len(kept.events()); got > keptBytes>>20 {
		t.Errorf("kept %d MiB", got)
	}
}

func TestAllRefusesRatherThanSamples(t *testing.T) {
	if events, err := All(numbered(t, mostRecords, 0), Lines("")); err != nil || len(events) != mostRecords {
		t.Errorf("%d events, %v", len(events), err)
	}
	if _, err := All(numbered(t, mostRecords+1, 0), Lines("")); err == nil || !strings.Contains(err.Error(), "line 100001: the file passes the limit") {
		t.Error(err)
	}
}

func BenchmarkSample(b *testing.B) {
	for _, size := range []int{100_000, 1_000_000, 4_000_000} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			path := numbered(b, size, size/10)
			for b.Loop() {
				if _, err := Sample(path, Lines("|")); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzLines(f *testing.F) {
	f.Add([]byte("\xef\xbb\xbfk|v\r\n\nw"), "|")
	f.Fuzz(func(t *testing.T, data []byte, separator string) {
		_ = scan(bytes.NewReader(data), Lines(separator).Unmistaken(), func(event history.Record, _ int) error {
			if event.Value == nil || bytes.ContainsRune(event.Value, '\n') {
				t.Errorf("%q gave the value %q", data, event.Value)
			}
			return nil
		})
	})
}
