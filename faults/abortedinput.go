package faults

// abortedInput is an upstream producer that aborts a wave and sends it again.
var abortedInput = kind{
	name:      "aborted-input",
	steps:     inputSteps,
	onRequest: func(traits Traits) bool { return !traits.SkipsAborted },
	fire:      func(f *firing) { f.Input.AbortCopy() },
}
