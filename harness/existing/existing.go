// Package existing runs checks on a cluster that is already there, with faults
// on the client's side only. Every topic, group and transactional ID gets a
// fresh prefix on its way to the brokers, so nothing else on them can be reached.
package existing

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/harness/internal/shared"
)

// Config says how to reach a cluster. The processor itself needs neither TLS nor
// SASL: it talks to the harness, and the harness to the brokers.
type Config struct {
	// Seeds are HOST:PORT.
	Seeds []string
	TLS   *tls.Config
	// SASL is one of franz-go's, such as scram.Auth{...}.AsSha512Mechanism().
	SASL sasl.Mechanism
	// Prefix begins every name that is made, to fit the cluster's ACLs. The default is "onceover".
	Prefix string
}

var legalPrefix = regexp.MustCompile(`^[a-zA-Z0-9._-]{0,100}$`)

// New returns a cluster that connects on first use. Its Close reports what could not be removed.
func New(config Config) harness.Cluster {
	return shared.New(strings.Join(config.Seeds, ","), func(context.Context) (shared.Site, error) {
		return shared.Site{Seeds: config.Seeds, TLS: config.TLS, SASL: config.SASL, Prefix: config.Prefix}, config.check()
	})
}

func (c Config) check() error {
	if len(c.Seeds) == 0 {
		return errors.New("an existing cluster needs the HOST:PORT of a broker")
	}
	for _, seed := range c.Seeds {
		host, port, err := net.SplitHostPort(seed)
		if number, _ := strconv.ParseUint(port, 10, 16); err != nil || host == "" || number == 0 || port != strconv.Itoa(int(number)) || strings.ContainsAny(host, "/@ ") {
			return errors.New("a broker's address is HOST:PORT, as in localhost:9092, with no scheme and no user")
		}
	}
	if !legalPrefix.MatchString(c.Prefix) {
		return fmt.Errorf("the prefix %q cannot begin a topic's name: use up to 100 letters, digits, '.', '_' and '-'", c.Prefix)
	}
	return nil
}
