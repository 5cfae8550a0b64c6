//go:build faketime

package bubble

import (
	"log"
	"os"
	"syscall"
	"time"
)

// WholeProcess reports whether the process has a virtual clock of its own, so
// that bubbles are not needed. The runtime's faketime clock does not mind mutexes.
const WholeProcess = true

// AnotherTime is shorter here, since all scenarios share one clock.
const AnotherTime = time.Hour + 13*time.Minute + 17*time.Second + 123_456_789

// Under faketime the runtime puts a binary header before each write to
// descriptors 1 and 2. Copies of them are spared.
func init() {
	for _, file := range []**os.File{&os.Stdout, &os.Stderr} {
		if copied, err := syscall.Dup(int((*file).Fd())); err == nil {
			originals = append(originals, *file)
			*file = os.NewFile(uintptr(copied), (*file).Name())
		}
	}
	log.SetOutput(os.Stderr)
}

// originals keeps the collector from closing the descriptors.
var originals []*os.File
