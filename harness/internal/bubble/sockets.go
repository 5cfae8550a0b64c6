package bubble

import (
	"bytes"
	"context"
	"crypto/rand"
	"runtime/pprof"
	"strings"
)

// OpensSockets calls f outside any bubble, and reports whether it leaves a
// goroutine waiting on a real socket.
//
// This has to be known beforehand. A connection pooled in one bubble and used
// from anywhere else, as net/http's default client would, ends the process.
func OpensSockets(f func()) bool {
	label := rand.Text()
	pprof.Do(context.Background(), pprof.Labels("onceover", label), func(context.Context) { f() })
	var profile bytes.Buffer
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // a buffer does not fail
	for group := range strings.SplitSeq(profile.String(), "\n\n") {
		if strings.Contains(group, label) && strings.Contains(group, "internal/poll.runtime_pollWait") {
			return true
		}
	}
	return false
}
