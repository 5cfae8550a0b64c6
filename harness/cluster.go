package harness

// A Cluster is real Kafka brokers, from the package local, container or
// existing. It starts on first use, and any number of checks may share it.
type Cluster interface {
	// Close stops the brokers that it started, and removes their data.
	Close() error
}
