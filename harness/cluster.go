package harness

import (
	"context"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/harness/internal/embedded"
	"github.com/onceover-dev/onceover/harness/internal/stage"
)

// realClusterWorkers keeps brokers that share the machine quick to answer.
const realClusterWorkers = 16

// A Cluster is real Kafka brokers, from the package local, container or
// existing. It starts on first use, and any number of checks may share it.
type Cluster interface {
	// Close stops the brokers that it started, and removes their data.
	Close() error
}

// A lender is what the engine needs of a Cluster.
type lender interface {
	Name() string
	Start(context.Context) error
	// Powers are known once it has started.
	Powers() faults.Powers
	Lease(context.Context, stage.Terms) (stage.RealCluster, error)
}

func (e *engine) clusterName() string {
	if e.lender == nil {
		return "embedded"
	}
	return e.lender.Name()
}

func (e *engine) powers(real bool) faults.Powers {
	powers := faults.Moves | faults.Cleaning
	if e.lender != nil {
		powers = e.lender.Powers()
	}
	if real && e.spec.Toxiproxy != nil {
		powers |= faults.Bytes
	}
	return powers
}

// startCluster also refuses faults that are asked for and cannot be had.
func (e *engine) startCluster(ctx context.Context) error {
	if e.lender != nil {
		if err := e.lender.Start(ctx); err != nil {
			return err
		}
	}
	return e.powers(true).Admit(e.menu.Named()...)
}

// openCluster gives a scenario brokers that hold nothing of any other's.
func (e *engine) openCluster(ctx context.Context, scenario Scenario, real bool) (stage.Cluster, error) {
	if err := e.powers(real).Admit(faults.KindsIn(scenario.Faults)...); err != nil {
		return nil, err
	}
	terms := stage.Terms{
		Partitions: e.spec.Partitions, OldTransactions: scenario.OldTransactions,
		BriskHeartbeats: real && !e.spec.NoSkip, Alone: faults.Alone(scenario.Faults),
	}
	if e.lender == nil {
		return embedded.Start(terms)
	}
	return e.lender.Lease(ctx, terms)
}

func (e *engine) noticeCoordinator(cluster stage.Cluster, seen proxy.Seen) {
	real, ok := cluster.(stage.RealCluster)
	if ids := seen.Claimed(0, proxy.TransactionalID); ok && len(ids) > 0 {
		if partition := real.TxnPartition(ids[0]); partition >= 0 {
			e.notice("txn-coordinator", "the coordinator of the transactional ID %q is the leader of partition %d of __transaction_state", ids[0], partition)
		}
	}
}
