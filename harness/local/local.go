// Package local runs Apache Kafka as child processes, on loopback. It needs
// Java 17 or later, and either KAFKA_HOME or Maven.
//
//	cluster := local.New(local.Config{})
//	defer cluster.Close()
//	spec.Cluster = cluster
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/harness/internal/shared"
)

// Config describes a cluster.
type Config struct {
	// Brokers is 1 or 3, the default.
	Brokers int
	// Settings override each broker's properties. In a value, {address} stands for the broker's own.
	Settings map[string]string
}

// New returns a cluster that starts on first use.
func New(config Config) harness.Cluster {
	config.Brokers = cmp.Or(config.Brokers, 3)
	return shared.New("local", func(ctx context.Context) (shared.Site, error) {
		if config.Brokers != 1 && config.Brokers != 3 {
			return shared.Site{}, fmt.Errorf("a local cluster has 1 or 3 brokers, not %d", config.Brokers)
		}
		m, err := newMachines(ctx, config)
		if err != nil {
			return shared.Site{}, err
		}
		if err := m.start(ctx); err != nil {
			return shared.Site{}, errors.Join(err, m.stop())
		}
		site := shared.Site{Machines: m, Stop: m.stop}
		for _, broker := range m.brokers {
			site.Seeds = append(site.Seeds, broker.address)
		}
		return site, nil
	})
}
