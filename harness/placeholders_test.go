package harness

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestACommandIsHandedItsNames(t *testing.T) {
	given := Command{Args: []string{"app", "--from={in}", "{out}", "${out}", "{bootstrap}"}, Env: map[string]string{"GROUP": "{group}-x"}}
	got := given.withNames(Spec{Input: JSON("orders", rapid.Int()), Outputs: []Output{{Name: "invoices"}}})
	if !slices.Equal(got.Args, []string{"app", "--from=orders", "invoices", "${out}", "{bootstrap}"}) || got.Env["GROUP"] != "onceover-x" || got.Env["ONCEOVER_IN"] != "orders" {
		t.Errorf("got %+v", got)
	}
	if given.Args[1] != "--from={in}" || len(given.Env) != 1 {
		t.Errorf("the user's command became %+v", given)
	}
}
