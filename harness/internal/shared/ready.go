package shared

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var errNotYet = errors.New("it has not happened")

func unreachable(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "dial"
}

// greet makes the first request, and words its failure for someone who typed the address.
func (c *Cluster) greet(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	_, err := metadata(ctx, c.client)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	advice := "check that it is Kafka, and whether it wants TLS, a client certificate or SASL"
	switch {
	case err == nil:
		return nil
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		advice = "check the user name and the password"
	case errors.Is(err, kerr.UnsupportedSaslMechanism), errors.Is(err, kerr.IllegalSaslState):
		advice = "check the SASL mechanism"
	case untrusted:
		advice = "give the certificate of the authority that signed the broker's"
	case unreachable(err):
		advice = "check the address, and that the broker is running"
	}
	return fmt.Errorf("the cluster at %s cannot be used (%w): %s", strings.Join(c.site.Seeds, ","), err, advice)
}

// metadata asks about the topics, which may be none.
func metadata(ctx context.Context, from kmsg.Requestor, topics ...string) (*kmsg.MetadataResponse, error) {
	request := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}
	for _, topic := range topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	return request.RequestWith(ctx, from)
}

// partitions returns a topic's, in order, as one broker knows them.
func partitions(ctx context.Context, from kmsg.Requestor, topic string) ([]kmsg.MetadataResponseTopicPartition, error) {
	reply, err := metadata(ctx, from, topic)
	if err != nil {
		return nil, err
	}
	if len(reply.Topics) == 0 {
		return nil, cmp.Or(kerr.ErrorForCode(reply.ErrorCode), errNotYet)
	}
	found := reply.Topics[0].Partitions
	slices.SortFunc(found, func(a, b kmsg.MetadataResponseTopicPartition) int { return int(a.Partition - b.Partition) })
	return found, kerr.ErrorForCode(reply.Topics[0].ErrorCode)
}

// awaitFirstStart also has the internal topics made, which would slow the first scenario.
func (c *Cluster) awaitFirstStart(ctx context.Context) error {
	if err := c.awaitReplicas(ctx); err != nil {
		return err
	}
	if err := c.await(ctx, "the coordinators", func(ctx context.Context) error {
		return errors.Join(c.admin.FindGroupCoordinators(ctx, c.run).Error(), c.admin.FindTxnCoordinators(ctx, c.run).Error())
	}); err != nil {
		return err
	}
	return c.await(ctx, "the coordinators to load", func(ctx context.Context) error {
		_, groups := c.admin.ListGroups(ctx)
		_, txns := c.admin.ListTransactions(ctx, nil, nil)
		return errors.Join(groups, txns)
	})
}

// awaitReplicas returns once every broker says that all brokers are there, and all replicas in sync.
func (c *Cluster) awaitReplicas(ctx context.Context) error {
	return c.await(ctx, "the brokers to serve and catch up", func(ctx context.Context) error {
		for _, seed := range c.client.SeedBrokers() {
			reply, err := new(kmsg.MetadataRequest).RequestWith(ctx, seed)
			if err != nil {
				return err
			}
			if len(reply.Brokers) < len(c.site.Seeds) {
				return errNotYet
			}
			for _, topic := range reply.Topics {
				if slices.ContainsFunc(topic.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return p.Leader < 0 || len(p.ISR) < len(p.Replicas) }) {
					return fmt.Errorf("%s lacks replicas", *topic.Topic)
				}
			}
		}
		return nil
	})
}
