package process

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/onceover-dev/onceover/harness/internal/stage"
)

// Fields of /proc/PID/stat, counted from the one after the name.
const (
	statGroup     = 2
	statFirstTime = 11 // user and system time, its own and its children's
	statPages     = 21
	clockTick     = 10 * time.Millisecond
)

// usageOf adds up what a process group has used so far, where there is a /proc.
// What wait reports leaves out the child of a wrapper that SIGTERM ended first.
func usageOf(group int) (cost stage.Cost) {
	paths, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is well formed
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // empty if the process has ended
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(fields) <= statPages || fields[statGroup] != strconv.Itoa(group) {
			continue
		}
		for _, field := range fields[statFirstTime : statFirstTime+4] {
			ticks, _ := strconv.Atoi(field)
			cost.CPU += time.Duration(ticks) * clockTick
		}
		pages, _ := strconv.ParseInt(fields[statPages], 10, 64)
		cost.Memory += pages * int64(os.Getpagesize())
	}
	return cost
}

// CPU is what the instance has had so far.
func (i *instance) CPU() time.Duration { return usageOf(i.group.id()).CPU }
