package processors

import (
	"context"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/txnproducer"
	"github.com/onceover-dev/onceover/properties"
)

// With no offset to tell it that it is done, a restart may send the pair again.
func txnProducer() Processor {
	return Processor{About: "a producer alone, whose two records appear together or not at all", Spec: harness.Spec{
		Name: "txnproducer", Guarantee: properties.AtLeastOnce, Input: harness.NoInput(),
		Run:     func(ctx context.Context, env harness.Env) error { return txnproducer.Run(ctx, env.KgoOpts()...) },
		Outputs: []harness.Output{{Name: txnproducer.Output, Together: true}},
	}}
}
