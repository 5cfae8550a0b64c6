package delivery

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"
)

// AtMostOnce commits each poll before it handles it.
func AtMostOnce(ctx context.Context, app App, _ int, opts ...kgo.Opt) error {
	return plain(ctx, app, opts, func(client *kgo.Client) error {
		output, err := app.process(ctx, client, func() error { return client.CommitUncommittedOffsets(ctx) })
		if err != nil {
			return err
		}
		return client.ProduceSync(ctx, output...).FirstErr()
	})
}

// AtLeastOnce commits each poll once its output is acknowledged.
func AtLeastOnce(ctx context.Context, app App, _ int, opts ...kgo.Opt) error {
	return plain(ctx, app, opts, func(client *kgo.Client) error {
		output, err := app.process(ctx, client, func() error { return nil })
		if err != nil {
			return err
		}
		if err := client.ProduceSync(ctx, output...).FirstErr(); err != nil {
			return err
		}
		return client.CommitUncommittedOffsets(ctx)
	})
}

// plain holds off rebalances during each round, so that a partition never
// changes hands between its output and its commit.
func plain(ctx context.Context, app App, opts []kgo.Opt, round func(*kgo.Client) error) error {
	client, err := kgo.NewClient(append(app.options(kgo.BlockRebalanceOnPoll()), opts...)...)
	if err != nil {
		return err
	}
	defer client.CloseAllowingRebalance()
	for err == nil {
		err = round(client)
		client.AllowRebalance()
	}
	return Stopped(ctx, err)
}

// ExactlyOnce writes each poll's output and offsets in one transaction. The
// session aborts it if a rebalance comes in between.
func ExactlyOnce(ctx context.Context, app App, index int, opts ...kgo.Opt) error {
	session, err := kgo.NewGroupTransactSession(append(app.options(kgo.TransactionalID(fmt.Sprintf("%s-%d", app.Group, index))), opts...)...)
	if err != nil {
		return err
	}
	defer session.Close()
	for err == nil {
		err = transact(ctx, app, session)
	}
	return Stopped(ctx, err)
}

func transact(ctx context.Context, app App, session *kgo.GroupTransactSession) error {
	// Beginning first fences a predecessor, whose open transaction would hold up the poll.
	if err := session.Begin(); err != nil {
		return err
	}
	output, failure := app.process(ctx, session.Client(), func() error { return nil })
	if failure == nil {
		failure = session.ProduceSync(ctx, output...).FirstErr()
	}
	committed, err := session.End(ctx, failure == nil)
	if !committed && app.State != nil {
		app.State.Forget(nil)
	}
	return errors.Join(failure, err)
}
