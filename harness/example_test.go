package harness_test

import (
	"context"
	"fmt"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/invoices"
	"github.com/onceover-dev/onceover/properties"
)

// A processor without transactions is not exactly-once.
func ExampleExplore() {
	result, err := harness.Explore(context.Background(), harness.Spec{
		Run:       func(ctx context.Context, env harness.Env) error { return invoices.Run(ctx, env.KgoOpts()...) },
		Input:     harness.List("orders", harness.Record{Value: []byte(`{"id":"A-1","quantity":2,"cents":450}`)}),
		Output:    "invoices",
		Guarantee: properties.ExactlyOnce,
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Headline())
	fmt.Println(result.Violations[0].Findings[0])
	// Output:
	// exactly-once is violated: 1 record duplicated
	// invoices received {"order":"A-1","total":900}  (2 times, not 1)
}
