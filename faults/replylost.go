package faults

// replyLost cuts the connection once the broker has applied the request.
var replyLost = kind{
	name:   "reply-lost",
	steps:  requestSteps,
	phases: during,
	fire:   func(f *firing) { f.x.Drop() },
}
