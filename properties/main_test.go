package properties_test

import (
	"flag"
	"testing"
)

// The command line is parsed later, so -rapid.seed still picks other draws.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}
