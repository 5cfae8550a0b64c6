package history

import (
	"slices"
	"time"
)

// A Class is a kind of step.
type Class string

// Steps at which a fault can fire.
const (
	Fetch           Class = "fetch" // only fetches that return data are steps
	Produce         Class = "produce"
	OffsetCommit    Class = "offset-commit"
	TxnOffsetCommit Class = "txn-offset-commit"
	EndTxn          Class = "end-txn"
	AddPartitions   Class = "add-partitions-to-txn"
	AddOffsets      Class = "add-offsets-to-txn"
	InitProducer    Class = "init-producer"
	Join            Class = "join"
	Sync            Class = "sync"
	Heartbeat       Class = "heartbeat"
	Leave           Class = "leave"
	OffsetFetch     Class = "offset-fetch"
	ListOffsets     Class = "list-offsets"
	FindCoordinator Class = "find-coordinator"
	Metadata        Class = "metadata"
	Effect          Class = "effect" // a side effect, a write to a store, an exchange with a dependency or an HTTP call
	Wave            Class = "wave"   // a wave of events arrives
	Idle            Class = "idle"   // the processor has gone quiet after a wave
)

// Steps in an instance's life, and the end of the faults.
const (
	Start   Class = "start"
	Crash   Class = "crash"
	Exit    Class = "exit" // of its own accord
	Stop    Class = "stop" // asked to stop
	Stopped Class = "stopped"
	Freeze  Class = "freeze"
	Thaw    Class = "thaw"
	Heal    Class = "heal"
)

// A Fate says how far a request got.
type Fate string

// The fates of a request.
const (
	Answered    Fate = ""
	Undelivered Fate = "undelivered" // the broker never saw it
	Unanswered  Fate = "unanswered"  // the broker saw it, the client saw no reply
	Misreported Fate = "misreported" // applied, yet answered with an error
	Vanished    Fate = "vanished"    // acknowledged, then lost in a failover
	Late        Fate = "late"        // the broker saw it after the client hung up
)

// A Span is the offsets [From, To) of a partition. A committed or fetched
// offset is the span's To.
type Span struct {
	Partition
	From, To int64
}

// A Step is one request with its reply, or one turn in an instance's life.
type Step struct {
	At time.Duration
	// Instance counts starts from 1, so a restart is a new instance. It is 0
	// for the harness's own steps.
	Instance int
	Class    Class
	// N counts the steps of this class, over all instances, from 1.
	N     int
	Spans []Span
	// Records is what a produce or an effect tried to write.
	Records []Record
	Fate    Fate
	// Error is the Kafka error name, or why an instance exited.
	Error string
	// Fault is the spelling of the fault that fired here.
	Fault string

	Transactional bool // a write inside a transaction; a read_committed fetch
	Idempotent    bool // a write with a producer ID
	WeakAcks      bool // a write with acks=0 or acks=1
	NoAcks        bool // a write with acks=0
	Abort         bool // an end-txn that aborts
	Anonymous     bool // a commit that names no group member

	// Dependency names the server or the HTTP output that an effect went to.
	Dependency string
	// Gist is an exchange's SQL verb, if it shows one, or a call's method and path.
	// An exchange's bytes are never kept, since they may hold credentials.
	Gist string
	// ReplyBytes is the size of the first part of an exchange's reply.
	ReplyBytes int
	HTTP       bool
}

// Is reports whether the step is of one of the classes.
func (s *Step) Is(classes ...Class) bool { return slices.Contains(classes, s.Class) }

// Applied reports whether the request took hold, whatever the client heard.
func (s *Step) Applied() bool {
	return s.Fate == Misreported || s.Error == "" && s.Fate != Undelivered && s.Fate != Vanished
}

// Span returns the step's span in a partition.
func (s *Step) Span(p Partition) (Span, bool) {
	for _, span := range s.Spans {
		if span.Partition == p {
			return span, true
		}
	}
	return Span{}, false
}
