package embedded_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/harness/internal/stage"
)

func TestAFencedProducerCannotTakeItsIDBack(t *testing.T) {
	underBothProtocols(t, func(c client) {
		zombie, owner := c.takeOver(), c.takeOver()
		c.initProducer(zombie, kerr.ProducerFenced)
		c.produce(owner, "a", nil)
		c.endTxn(owner, true, nil)
		c.wantValues("a")
	})
}

func TestOldClientsHearOfAFencingInTheirOwnTerms(t *testing.T) {
	withCluster(t, stage.Terms{}, func(c client) {
		zombie, _ := c.takeOver(), c.takeOver()
		for _, request := range []kmsg.Request{
			&kmsg.InitProducerIDRequest{Version: 3, TransactionalID: new(txnID), ProducerID: zombie.ID, ProducerEpoch: zombie.Epoch},
			&kmsg.EndTxnRequest{Version: 1, TransactionalID: txnID, ProducerID: zombie.ID, ProducerEpoch: zombie.Epoch},
		} {
			ask[kmsg.Response](c, c.Coordinator(txnID), request, kerr.InvalidProducerEpoch)
		}
	})
}

func TestAnOwnerRecoversFromItsOwnTimeout(t *testing.T) {
	underBothProtocols(t, func(c client) {
		p := c.takeOver()
		c.produce(p, "a", nil)
		time.Sleep(2 * txnTimeout)
		p = c.initProducer(p, nil)
		c.produce(p, "b", nil)
		c.endTxn(p, true, nil)
		c.wantValues("b")
	})
}

func TestAFencedProducerCannotEndATransaction(t *testing.T) {
	underBothProtocols(t, func(c client) {
		zombie := c.takeOver()
		c.produce(zombie, "a", nil)
		owner := c.takeOver()
		c.endTxn(zombie, true, kerr.ProducerFenced)
		c.endTxn(zombie, false, kerr.ProducerFenced)
		c.produce(owner, "b", nil)
		c.endTxn(zombie, true, kerr.ProducerFenced)
		c.wantValues("")
		c.endTxn(owner, true, nil)
		c.wantValues("b")
	})
}

func TestARepeatedCommitIsNoFencing(t *testing.T) {
	underBothProtocols(t, func(c client) {
		p := c.takeOver()
		c.produce(p, "a", nil)
		if first, again := c.endTxn(p, true, nil), c.endTxn(p, true, nil); first != again {
			c.Errorf("the retry gave %v, want %v", again, first)
		}
	})
}

// A transaction opened by a stale write would time out and fence the owner.
func TestAStaleWriteOpensNoTransaction(t *testing.T) {
	withCluster(t, stage.Terms{}, func(c client) {
		zombie, owner := c.takeOver(), c.takeOver()
		c.produce(zombie, "a", kerr.InvalidProducerEpoch)
		time.Sleep(2 * txnTimeout)
		c.produce(owner, "b", nil)
		c.endTxn(owner, true, nil)
		c.wantValues("b")
	})
}
