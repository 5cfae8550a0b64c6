package existing

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	"github.com/onceover-dev/onceover/harness/internal/text"
)

// maxPEMBytes is many times a system's whole bundle of authorities.
const maxPEMBytes = 4 << 20

// LoadTLS reads PEM files for [Config.TLS]. Without ca, it trusts the system's
// authorities. A client's certificate is optional, and its file may hold the key too.
func LoadTLS(ca, cert, key string) (*tls.Config, error) {
	config := new(tls.Config)
	if ca != "" {
		authorities, err := text.ReadAny(ca, maxPEMBytes)
		if err != nil {
			return nil, fmt.Errorf("the authority to trust: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s holds no certificate in PEM form", ca)
		}
	}
	if cert+key != "" {
		pair, err := loadPair(cert, cmp.Or(key, cert))
		if err != nil {
			return nil, fmt.Errorf("the client's certificate and key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func loadPair(cert, key string) (pair tls.Certificate, _ error) {
	if cert == "" {
		return pair, errors.New("there is a key, and no certificate")
	}
	certPEM, certErr := text.ReadAny(cert, maxPEMBytes)
	keyPEM, keyErr := text.ReadAny(key, maxPEMBytes)
	if err := cmp.Or(certErr, keyErr); err != nil {
		return pair, err
	}
	return tls.X509KeyPair(certPEM, keyPEM)
}
