package faults

// zombie freezes the instance until another has taken over its work.
//
// A paused process does not see the time pass. An instance in our own process
// would, so its session is ended at once and it thaws within a request timeout.
var zombie = kind{
	name:      "zombie",
	steps:     workSteps,
	phases:    eitherSide,
	scales:    true,
	onRequest: func(traits Traits) bool { return traits.Unfenced },
	fire: func(f *firing) {
		thaw := f.Instances.Freeze(f.x.Link)
		f.meanwhile(func() {
			defer thaw()
			f.Instances.EndSession(f.x.Link)
			if len(f.Instances.Live()) < 2 {
				f.Instances.Add()
			}
			f.until(withinRequestTimeout, f.Instances.Drained)
		})
	},
}
