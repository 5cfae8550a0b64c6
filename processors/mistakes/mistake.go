// Package mistakes holds the common ways to get delivery wrong. Each loop here
// is correct when given [None], and a [Mistake] switches in one wrong line.
//
// Every processor reads orders. Most write a receipt for each, and the rest add
// up what each customer has spent.
package mistakes

// A Mistake is one thing that a processor does wrong.
type Mistake int

// The mistakes. A loop ignores those that are not about it.
const (
	None Mistake = iota
	AutoCommitAhead
	CommitBeforeFlush
	ProduceErrorIgnored
	WeakAcks
	CommitPastUnfinished
	FailedRecordSkipped
	RevokeCommitsPolled
	ShutdownDropsBuffer
	CommitOffByOne
	StartAtLatest
	RetryWithoutIdempotence
	RetryReorders
	ResendAfterTimeout
	OffsetsOutsideTransaction
	NoRewindAfterAbort
	FailedCommitIgnored
	ZombieNotFenced
	InputReadUncommitted
	StateKeptAfterAbort
	StateNotRestored
	StaleStateOnReturn
	ChangelogOutsideTransaction
	RestoreReadUncommitted
	SeenSetInMemory
	WriteNotIdempotent
	StopsAfterError
)
