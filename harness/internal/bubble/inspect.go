package bubble

import (
	"bytes"
	"runtime/pprof"
	"strings"
)

const bubbleMark = "synctest bubble "

// bubbleOf reads the bubble's number from a goroutine's header, such as
// "goroutine 7 [select (durable), synctest bubble 3]:".
func bubbleOf(trace string) string {
	header, _, _ := strings.Cut(trace, "\n")
	_, rest, _ := strings.Cut(header, bubbleMark)
	return rest[:max(0, strings.IndexAny(rest, "], "))]
}

// inspect finds what keeps a bubble's clock from advancing.
func inspect(id string) (stop *Stop) {
	var dump bytes.Buffer
	_ = pprof.Lookup("goroutine").WriteTo(&dump, 2) // a buffer does not fail
	for trace := range strings.SplitSeq(dump.String(), "\n\n") {
		header, frames, _ := strings.Cut(trace, "\n")
		if bubbleOf(header) != id || strings.Contains(header, "(durable)") {
			continue
		}
		_, state, _ := strings.Cut(header, "[")
		switch {
		case strings.HasPrefix(state, "sync."):
			stop = &Stop{Mutex, culprit(frames)}
		case strings.HasPrefix(state, "IO wait"), strings.HasPrefix(state, "syscall"):
			stop = &Stop{Socket, culprit(frames)}
		case strings.HasPrefix(state, "chan "), strings.HasPrefix(state, "select"):
			stop = &Stop{Channel, culprit(frames)}
		default:
			return &Stop{Cause: Spin}
		}
	}
	return stop
}

// culprit is the innermost function outside the standard library's plumbing.
func culprit(frames string) string {
	for line := range strings.Lines(frames) {
		if line[0] == '\t' || strings.HasPrefix(line, "internal/") || strings.HasPrefix(line, "sync.") || strings.HasPrefix(line, "runtime.") {
			continue
		}
		name := line[:max(0, strings.LastIndex(line, "("))]
		return name[strings.LastIndex(name, "/")+1:]
	}
	return ""
}
