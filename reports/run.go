package reports

// A Run is the results of one or more processors, from a check, a chaos run or
// the merged shards of one.
type Run struct {
	// Verdict is the gravest of the results'.
	Verdict Verdict `json:"verdict"`
	// Reason says why a run is inconclusive although its results are not.
	Reason    string   `json:"reason,omitempty"`
	Scenarios int      `json:"scenarios"`
	Seconds   float64  `json:"seconds"`
	Results   []Result `json:"results"`
	// Shards is how many the work was split into, and MissingShards lists those not merged.
	Shards        int   `json:"shards,omitempty"`
	MissingShards []int `json:"missing_shards,omitempty"`
	// Gone lists an earlier run's violations that this one did not find.
	Gone []Gone `json:"gone,omitempty"`
	// Report is the path of the HTML report, if one was written.
	Report string `json:"report"`
}

// A Trend compares a violation with an earlier run.
type Trend string

// The trends. A violation has none if no earlier run was given.
const (
	New        Trend = "new"
	StillThere Trend = "still-there"
)

// Gone is a violation that only the earlier run has.
type Gone struct {
	Processor string `json:"processor"`
	Kind      string `json:"kind"`
	Output    string `json:"output"`
	Summary   string `json:"summary"`
}
