package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/harness/container"
	"github.com/onceover-dev/onceover/harness/existing"
	"github.com/onceover-dev/onceover/harness/local"
)

// passwordVariable keeps the password out of the list of processes, and out of saved cases.
const passwordVariable = "ONCEOVER_SASL_PASSWORD"

const anAddress = "HOST:PORT"

// clusterFlags choose the brokers.
type clusterFlags struct {
	set                     *pflag.FlagSet
	name, image             string
	brokers                 int
	tls                     bool
	ca, cert, key           string
	mechanism, user, prefix string

	// opened is the one cluster that all the command's processors share.
	opened harness.Cluster
}

// flagsOf lists the flags that only one sort of cluster takes.
var flagsOf = map[string][]string{
	"local":     {"brokers"},
	"container": {"image"},
	anAddress:   {"tls", "tls-ca", "tls-cert", "tls-key", "sasl", "sasl-user", "prefix"},
}

func (f *clusterFlags) register(set *pflag.FlagSet) {
	f.set = set
	set.StringVar(&f.name, "cluster", "embedded", "the `brokers` to run on: embedded, local, container or "+anAddress)
	set.IntVar(&f.brokers, "brokers", 3, "the size of a local cluster, 1 or 3")
	set.StringVar(&f.image, "image", container.DefaultImage, "the `image` of a container cluster")
	set.BoolVar(&f.tls, "tls", false, "reach the cluster at "+anAddress+" over TLS")
	set.StringVar(&f.ca, "tls-ca", "", "a PEM `file` with the authority to trust; implies --tls")
	set.StringVar(&f.cert, "tls-cert", "", "a PEM `file` with the client's certificate; implies --tls")
	set.StringVar(&f.key, "tls-key", "", "a PEM `file` with its key")
	set.StringVar(&f.mechanism, "sasl", "", "log in by this `mechanism`: plain, scram-sha-256 or scram-sha-512")
	set.StringVar(&f.user, "sasl-user", "", "the `user` to log in as, whose password is in "+passwordVariable)
	set.StringVar(&f.prefix, "prefix", "onceover", "what every name made on the cluster at "+anAddress+" begins with")
}

// open returns nil for the embedded cluster. The flag overrides the config's choice.
func (f *clusterFlags) open(configured string) (_ harness.Cluster, err error) {
	if f.opened != nil {
		return f.opened, nil
	}
	name := strings.TrimSpace(f.name)
	if configured != "" && !f.set.Changed("cluster") {
		name = strings.TrimSpace(configured)
	}
	sort := strings.ToLower(name)
	if strings.Contains(name, ":") {
		sort = anAddress
	}
	for owner, flags := range flagsOf {
		for _, flag := range flags {
			if owner != sort && f.set.Changed(flag) {
				return nil, fmt.Errorf("--%s goes with --cluster %s", flag, owner)
			}
		}
	}
	switch sort {
	case "embedded":
	case "local":
		if f.brokers == 0 {
			return nil, errors.New("--brokers is 1 or 3")
		}
		f.opened = local.New(local.Config{Brokers: f.brokers})
	case "container":
		f.opened = container.New(container.Config{Image: f.image})
	case anAddress:
		config := existing.Config{Seeds: strings.Split(strings.ReplaceAll(name, ", ", ","), ","), Prefix: f.prefix}
		if config.TLS, err = f.tlsConfig(); err == nil {
			config.SASL, err = f.login()
		}
		if err == nil {
			f.opened = existing.New(config)
		}
	default:
		err = fmt.Errorf("there is no cluster %q: use embedded, local, container or %s", name, anAddress)
	}
	return f.opened, err
}

// close leaves the verdict alone, and says what is left over.
func (f *clusterFlags) close() {
	if f.opened == nil {
		return
	}
	if err := f.opened.Close(); err != nil {
		fmt.Fprintln(os.Stderr, "onceover:", err)
	}
}

func (f *clusterFlags) tlsConfig() (*tls.Config, error) {
	if !f.tls && f.ca+f.cert+f.key == "" {
		return nil, nil
	}
	return existing.LoadTLS(f.ca, f.cert, f.key)
}

func (f *clusterFlags) login() (sasl.Mechanism, error) {
	if f.mechanism == "" && f.user == "" {
		return nil, nil
	}
	password := os.Getenv(passwordVariable)
	if f.user == "" || password == "" {
		return nil, errors.New("to log in, give --sasl, --sasl-user, and the password in " + passwordVariable)
	}
	// The processor has no use for it.
	if err := os.Unsetenv(passwordVariable); err != nil {
		return nil, err
	}
	switch strings.ToLower(f.mechanism) {
	case "plain":
		return plain.Auth{User: f.user, Pass: password}.AsMechanism(), nil
	case "scram-sha-256":
		return scram.Auth{User: f.user, Pass: password}.AsSha256Mechanism(), nil
	case "scram-sha-512":
		return scram.Auth{User: f.user, Pass: password}.AsSha512Mechanism(), nil
	}
	return nil, fmt.Errorf("--sasl is plain, scram-sha-256 or scram-sha-512, not %q", f.mechanism)
}
