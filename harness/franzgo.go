package harness

import (
	"context"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/harness/internal/embedded"
	"github.com/onceover-dev/onceover/harness/internal/stage"
)

// primeFranzGo has a client closed in the middle of an assignment, outside any
// bubble. That is the one path on which franz-go locks a mutex shared by all
// clients. Under -tags synctests the mutex makes a channel on first use, and a
// channel of one bubble ends the process when another touches it.
var primeFranzGo = sync.OnceValue(func() error {
	const name = "prime"
	cluster, err := embedded.Start(stage.Terms{Partitions: 1})
	if err != nil {
		return err
	}
	defer cluster.Close()
	if err := cluster.CreateTopic(name, 1, nil); err != nil {
		return err
	}
	link := proxy.New(proxy.Config{Dial: cluster.Dial, Intercept: func(*proxy.Exchange, proxy.Phase) {}}).NewLink(0)
	env := newEnv(&goroutine{life: stage.Life{Link: link, Brokers: cluster.Brokers()}})
	assigning := make(chan struct{}, 1)
	client, err := kgo.NewClient(kgo.SeedBrokers(env.Brokers...), kgo.Dialer(env.Dial), kgo.ConsumerGroup(name), kgo.ConsumeTopics(name),
		kgo.AdjustFetchOffsetsFn(func(ctx context.Context, offsets map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
			assigning <- struct{}{}
			<-ctx.Done()
			return offsets, nil
		}))
	if err != nil {
		return err
	}
	select {
	case <-assigning:
	case <-time.After(5 * time.Second): // a release that assigns otherwise is not waited on for ever
	}
	client.Close()
	return nil
})
