package existing_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/onceover-dev/onceover/harness/existing"
)

func TestPEMFilesAsTheyAreSaved(t *testing.T) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	certDER, certErr := x509.CreateCertificate(rand.Reader, new(x509.Certificate), new(x509.Certificate), key.Public(), key)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	clean := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})) + string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
	wide, wideErr := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err := errors.Join(certErr, keyErr, wideErr); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "client.pem")
	for content, refusal := range map[string]string{
		clean: "", wide: "", "subject=M\xfcller\n" + clean: "", "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"): "",
		string(certDER): "no certificate in PEM form", clean + strings.Repeat("\n", 4<<20): "limit of 4 MiB",
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		config, err := existing.LoadTLS(path, path, "")
		if refusal == "" && (err != nil || len(config.Certificates) != 1) || refusal != "" && (err == nil || !strings.Contains(err.Error(), refusal)) {
			t.Errorf("%.20q: got %v", content, err)
		}
	}
}
