package faults

// abortedInput is an upstream producer that aborts a wave and sends it again.
var abortedInput = kind{
	name:      "aborted-input",
	steps:     inputSteps,
	onRequest: expectsNoTransactions,
	fire:      func(f *firing) { f.Input.AbortCopy() },
}

// expectsNoTransactions is true of a processor that gives no sign of reading
// behind a transactional producer, and so may be correct without surviving one.
func expectsNoTransactions(traits Traits) bool { return !traits.SkipsAborted }
