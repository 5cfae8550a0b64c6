// Package container runs one Kafka broker in Docker, through the Kafka module of
// testcontainers. Its port is published on loopback only.
//
//	cluster := container.New(container.Config{})
//	defer cluster.Close()
//	spec.Cluster = cluster
package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"

	docker "github.com/docker/docker/api/types/container"
	"github.com/docker/go-connections/nat"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/modules/kafka"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/harness/internal/shared"
)

// DefaultImage is the one that the module itself is tested with. It holds Kafka 3.5.
const DefaultImage = "confluentinc/confluent-local:7.5.0"

const clientPort nat.Port = "9093/tcp"

var settings = map[string]string{
	// A scenario may have to wait for a transaction's timeout, and need not wait longer.
	"KAFKA_TRANSACTION_ABORT_TIMED_OUT_TRANSACTION_CLEANUP_INTERVAL_MS": "1000",
	// Events carry old timestamps, by which Kafka would forget producers.
	"KAFKA_PRODUCER_ID_EXPIRATION_CHECK_INTERVAL_MS": "2000000000",
}

// Config describes a cluster.
type Config struct {
	// Image must have the scripts of confluentinc/confluent-local. The default is [DefaultImage].
	Image string
}

// New returns a cluster that starts on first use.
func New(config Config) harness.Cluster {
	image := cmp.Or(config.Image, DefaultImage)
	return shared.New("container", func(ctx context.Context) (shared.Site, error) {
		if err := checkEngine(ctx); err != nil {
			return shared.Site{}, fmt.Errorf("a container cluster needs a Docker engine on this machine (%w): start one, or use a local cluster", err)
		}
		broker, err := run(ctx, image)
		site := shared.Site{Stop: func() error { return testcontainers.TerminateContainer(broker, testcontainers.StopTimeout(0)) }}
		if err == nil {
			site.Seeds, err = broker.Brokers(ctx)
		}
		if err != nil {
			return shared.Site{}, errors.Join(fmt.Errorf("starting Kafka from the image %s: %w", image, err), site.Stop())
		}
		return site, nil
	})
}

func checkEngine(ctx context.Context) (err error) {
	// A panic is how testcontainers says that it has found no engine.
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("%v", reason)
		}
	}()
	provider, err := testcontainers.NewDockerProvider()
	if err != nil {
		return err
	}
	if err := provider.Health(ctx); err != nil { // which also closes it
		return err
	}
	host, err := provider.DaemonHost(ctx)
	if err == nil && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		err = fmt.Errorf("this one's ports are at %s, and the broker's is published on loopback only", host)
	}
	return err
}

// run returns what there is to remove, even with an error.
func run(outside context.Context, image string) (*kafka.KafkaContainer, error) {
	// An interrupt waits for the container to be created. The engine would finish that anyway, and no one would have its ID.
	ctx, cancel := context.WithCancel(context.WithoutCancel(outside))
	defer cancel()
	detach := context.AfterFunc(outside, cancel)
	defer func() { detach() }()
	return kafka.Run(ctx, image,
		testcontainers.WithEnv(settings),
		testcontainers.WithHostConfigModifier(func(host *docker.HostConfig) {
			host.PortBindings = nat.PortMap{clientPort: {{HostIP: "127.0.0.1"}}}
		}),
		testcontainers.WithAdditionalLifecycleHooks(testcontainers.ContainerLifecycleHooks{
			PreCreates: []testcontainers.ContainerRequestHook{func(context.Context, testcontainers.ContainerRequest) error {
				detach()
				return outside.Err()
			}},
			PostCreates: []testcontainers.ContainerHook{func(context.Context, testcontainers.Container) error {
				detach = context.AfterFunc(outside, cancel)
				return nil
			}},
		}))
}
