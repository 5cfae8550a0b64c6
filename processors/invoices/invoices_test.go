package invoices

import (
	"context"
	"testing"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/properties"
)

func TestInvoices(t *testing.T) {
	harness.Check(t, harness.Spec{
		Run:       func(ctx context.Context, env harness.Env) error { return Run(ctx, env.KgoOpts()...) },
		Input:     harness.File("orders", "testdata/orders.jsonl"),
		Output:    "invoices",
		Guarantee: properties.AtLeastOnce,
	})
}
