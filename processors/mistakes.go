package processors

import (
	"context"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/mistakes"
	"github.com/onceover-dev/onceover/properties"
)

// A design is a spec, with or without a mistake.
type design func(mistakes.Mistake) harness.Spec

// mistakeProcessors gives each mistake a faulty processor, and a twin of the
// same design without it.
func mistakeProcessors() []Processor {
	const lost, duplicated, wrong = properties.Lost, properties.Duplicated, properties.WrongAggregate
	var faulty, fixed []Processor
	for _, row := range []struct {
		mistake mistakes.Mistake
		name    string
		design  design
		breaks  properties.Kind
		about   string
	}{
		{mistakes.AutoCommitAhead, "auto-commit-ahead", pooled, lost, "auto-commit runs ahead of asynchronous work"},
		{mistakes.CommitBeforeFlush, "commit-before-flush", commitLast, lost, "commits before the output is flushed"},
		{mistakes.ProduceErrorIgnored, "produce-error-ignored", commitLast, lost, "ignores produce errors"},
		{mistakes.WeakAcks, "weak-acks", commitLast, lost, "produces with acks=1"},
		{mistakes.CommitPastUnfinished, "commit-past-unfinished", pooled, lost, "a worker pool commits past an unfinished record"},
		{mistakes.FailedRecordSkipped, "failed-record-skipped", mailing, lost, "skips a failed record, and a later commit covers it"},
		{mistakes.RevokeCommitsPolled, "revoke-commits-polled", pooled, lost, "on revoke, commits what was polled and not what was handled"},
		{mistakes.ShutdownDropsBuffer, "shutdown-drops-buffer", pooled, lost, "on shutdown, commits and drops its buffer"},
		{mistakes.CommitOffByOne, "commit-off-by-one", commitFirst, duplicated, "commits the record's offset, not that plus one"},
		{mistakes.StartAtLatest, "start-at-latest", commitLast, lost, "starts at the latest offset until its first commit"},
		{mistakes.RetryWithoutIdempotence, "retry-without-idempotence", commitFirst, duplicated, "retries without idempotence"},
		{mistakes.RetryReorders, "retry-reorders", ordered, properties.Reordered, "retries with several requests in flight"},
		{mistakes.ResendAfterTimeout, "resend-after-timeout", timeLimited, duplicated, "resends after a timeout whose outcome was unknown"},
		{mistakes.OffsetsOutsideTransaction, "offsets-outside-transaction", transacted, duplicated, "commits offsets outside the transaction"},
		{mistakes.NoRewindAfterAbort, "no-rewind-after-abort", transacted, lost, "does not rewind after an abort"},
		{mistakes.FailedCommitIgnored, "failed-commit-ignored", transacted, lost, "takes a failed commit for a successful one"},
		{mistakes.ZombieNotFenced, "zombie-not-fenced", transacted, duplicated, "commits transactional offsets without group metadata"},
		{mistakes.InputReadUncommitted, "input-read-uncommitted", transacted, duplicated, "reads its input read_uncommitted"},
		{mistakes.StateKeptAfterAbort, "state-kept-after-abort", stateful, wrong, "keeps in-memory state after an abort"},
		{mistakes.StateNotRestored, "state-not-restored", stateful, wrong, "does not restore state after a crash"},
		{mistakes.StaleStateOnReturn, "stale-state-on-return", stateful, wrong, "keeps stale state when a partition comes back"},
		{mistakes.ChangelogOutsideTransaction, "changelog-outside-transaction", stateful, wrong, "writes its changelog outside the transaction"},
		{mistakes.RestoreReadUncommitted, "restore-read-uncommitted", stateful, wrong, "restores from the changelog read_uncommitted"},
		{mistakes.SeenSetInMemory, "seen-set-in-memory", storedReceipts, duplicated, "removes duplicates with a set that lives only in memory"},
		{mistakes.WriteNotIdempotent, "write-not-idempotent", storedTotals, wrong, "commits after a write to a store that is not idempotent"},
		{mistakes.StopsAfterError, "stops-after-error", commitLast, properties.Stalled, "stops consuming for good after one retriable error"},
	} {
		name := fmt.Sprintf("%02d-%s", row.mistake, row.name)
		with, without := row.design(row.mistake), row.design(mistakes.None)
		with.Name, without.Name = "mistake/"+name, "fixed/"+name
		faulty = append(faulty, Processor{Spec: with, Breaks: row.breaks, About: row.about})
		fixed = append(fixed, Processor{Spec: without, About: with.Name + " without its mistake"})
	}
	return append(faulty, fixed...)
}

func orderSpec(guarantee properties.Guarantee, output harness.Output, run func(context.Context, harness.Env) error) harness.Spec {
	customers, amounts := rapid.SampledFrom([]string{"ann", "bob", "cyd", "dee"}), rapid.IntRange(1, 99999)
	orders := rapid.Custom(func(t *rapid.T) harness.Record {
		return harness.Record{Key: []byte(customers.Draw(t, "customer")), Value: []byte(strconv.Itoa(amounts.Draw(t, "amount")))}
	})
	return harness.Spec{Guarantee: guarantee, Input: harness.Records(mistakes.Orders, orders), Outputs: []harness.Output{output}, Run: run}
}

func receipts() harness.Output {
	return harness.Output{Name: mistakes.Receipts, Model: func(order harness.Record) []harness.Record {
		return []harness.Record{{Key: order.Key, Value: mistakes.Receipt(order.Value)}}
	}}
}

func totals() harness.Output {
	return harness.Output{Name: mistakes.Totals, Fold: func(table *harness.Table, order harness.Record) {
		table.Set(order.Key, mistakes.Add(table.Get(order.Key), order.Value))
	}}
}

func commitLast(m mistakes.Mistake) harness.Spec {
	return orderSpec(properties.AtLeastOnce, receipts(), func(ctx context.Context, env harness.Env) error {
		return mistakes.AtLeastOnce(ctx, m, mistakes.Produce(m), env.KgoOpts()...)
	})
}

func commitFirst(m mistakes.Mistake) harness.Spec {
	return orderSpec(properties.AtMostOnce, receipts(), func(ctx context.Context, env harness.Env) error {
		return mistakes.AtMostOnce(ctx, m, mistakes.Produce(m), env.KgoOpts()...)
	})
}

func ordered(m mistakes.Mistake) harness.Spec {
	output := receipts()
	output.Ordered = true
	return orderSpec(properties.AtLeastOnce, output, func(ctx context.Context, env harness.Env) error {
		return mistakes.AtLeastOnce(ctx, m, mistakes.Produce(m), append(env.KgoOpts(), kgo.ProducerLinger(0))...)
	})
}

func timeLimited(m mistakes.Mistake) harness.Spec {
	return orderSpec(properties.AtMostOnce, receipts(), func(ctx context.Context, env harness.Env) error {
		return mistakes.AtMostOnce(ctx, m, mistakes.ProduceInTime(m), append(env.KgoOpts(), kgo.AllowIdempotentProduceCancellation())...)
	})
}

func mailing(m mistakes.Mistake) harness.Spec {
	output := receipts()
	output.Effect = true
	return orderSpec(properties.AtLeastOnce, output, func(ctx context.Context, env harness.Env) error {
		send := func(customer, receipt []byte) error { return env.Effect(output.Name, customer, receipt) }
		return mistakes.AtLeastOnce(ctx, m, mistakes.Mail(m, send), env.KgoOpts()...)
	})
}

func pooled(m mistakes.Mistake) harness.Spec {
	return orderSpec(properties.AtLeastOnce, receipts(), func(ctx context.Context, env harness.Env) error {
		return mistakes.Pool(ctx, m, env.KgoOpts()...)
	})
}

func transacted(m mistakes.Mistake) harness.Spec {
	return orderSpec(properties.ExactlyOnce, receipts(), func(ctx context.Context, env harness.Env) error {
		return mistakes.TransactReceipts(ctx, m, env.Index, env.KgoOpts()...)
	})
}

func stateful(m mistakes.Mistake) harness.Spec {
	spec := orderSpec(properties.ExactlyOnce, totals(), func(ctx context.Context, env harness.Env) error {
		return mistakes.TransactTotals(ctx, m, env.Index, env.KgoOpts()...)
	})
	spec.Topics = []harness.Topic{{Name: mistakes.Changelog, Compact: true}}
	return spec
}

func storedReceipts(m mistakes.Mistake) harness.Spec {
	return stored(m, receipts(), mistakes.InsertReceipts)
}

func storedTotals(m mistakes.Mistake) harness.Spec {
	return stored(m, totals(), mistakes.UpdateTotals)
}

func stored(m mistakes.Mistake, output harness.Output, sink func(mistakes.Mistake, mistakes.Update) mistakes.Sink) harness.Spec {
	output.Store = func() harness.Store { return new(database) }
	return orderSpec(properties.ExactlyOnce, output, func(ctx context.Context, env harness.Env) error {
		update := func(change func(*mistakes.Database)) error {
			return env.Write(output.Name, func(store harness.Store) error {
				change(&store.(*database).content)
				return nil
			})
		}
		return mistakes.AtLeastOnce(ctx, m, sink(m, update), env.KgoOpts()...)
	})
}

type database struct{ content mistakes.Database }

func (db *database) Rows() (rows []harness.Record, _ error) {
	for _, row := range db.content.Rows {
		rows = append(rows, harness.Record{Key: row.Key, Value: row.Value})
	}
	return rows, nil
}
