package reports

// A Soak is the course of one long run under a steady rate of events.
type Soak struct {
	// Rate is the events a second that were asked for.
	Rate    float64 `json:"rate"`
	Events  int64   `json:"events"`
	Outputs int64   `json:"outputs"`
	// Samples are evenly spaced, and thinned to a few thousand.
	Samples []Sample    `json:"samples"`
	Faults  []SoakFault `json:"faults"`
}

// A Sample is the state of a soak at one time.
type Sample struct {
	Seconds float64 `json:"seconds"`
	// In and Out are records a second since the sample before.
	In  float64 `json:"in"`
	Out float64 `json:"out"`
	// Lag counts the events that were sent and are not yet accounted for.
	Lag int64 `json:"lag"`
}

// A SoakFault is one fault that fired in a soak.
type SoakFault struct {
	Seconds float64 `json:"seconds"`
	Fault   string  `json:"fault"`
	// Recovery is the seconds until the processor had caught up again, or -1 if it never did.
	Recovery float64 `json:"recovery"`
}
