// Package kafkajars finds Java, and the jars of Apache Kafka.
package kafkajars

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const release = "4.4.0"

//go:embed pom.xml
var pom []byte

// Java returns the path of the program.
func Java() (string, error) {
	program := "java"
	if home := os.Getenv("JAVA_HOME"); home != "" {
		program = filepath.Join(home, "bin", "java")
	}
	path, err := exec.LookPath(program)
	if err != nil {
		return "", fmt.Errorf("a local cluster needs Java 17 or later, on PATH or in JAVA_HOME: %w", err)
	}
	return path, nil
}

// Dir returns the folder of the jars: KAFKA_HOME's, or else one in the user's
// cache, which Maven fills on first use.
func Dir(ctx context.Context) (string, error) {
	if home := os.Getenv("KAFKA_HOME"); home != "" {
		libs, err := filepath.Abs(filepath.Join(home, "libs"))
		if err == nil && !holdsKafka4(libs) {
			err = fmt.Errorf("KAFKA_HOME is %s, which has no libs/kafka_2.13-4.*.jar: point it at Apache Kafka 4, or unset it", home)
		}
		return libs, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no cache folder for Kafka (%w): set KAFKA_HOME", err)
	}
	libs := filepath.Join(cache, "onceover", "kafka-"+release, "libs")
	if holdsKafka4(libs) {
		return libs, nil
	}
	return libs, resolve(ctx, libs)
}

func holdsKafka4(dir string) bool {
	entries, _ := os.ReadDir(dir) // unreadable is as good as empty
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "kafka_2.13-4.") {
			return true
		}
	}
	return false
}

// resolve fills a folder aside and renames it, so that no other process sees half of it.
func resolve(ctx context.Context, libs string) error {
	maven, err := exec.LookPath("mvn")
	if err != nil {
		return errors.New("a local cluster needs Kafka's jars: install Maven (mvn), which fetches them once, or set KAFKA_HOME to Apache Kafka 4")
	}
	if err := os.MkdirAll(filepath.Dir(libs), 0o777); err != nil {
		return err
	}
	aside, err := os.MkdirTemp(filepath.Dir(libs), "resolving-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(aside) }()
	if err := os.WriteFile(filepath.Join(aside, "pom.xml"), pom, 0o666); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, maven, "--batch-mode", "--quiet", "-Dkafka.version="+release,
		"org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies", "-DoutputDirectory=libs", "-DincludeScope=runtime")
	cmd.Dir = aside
	if output, err := cmd.CombinedOutput(); err != nil {
		first, _, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
		return fmt.Errorf("fetching Kafka %s with Maven failed (%w): %s", release, err, first)
	}
	if err := os.Rename(filepath.Join(aside, "libs"), libs); err != nil && !holdsKafka4(libs) {
		return err
	}
	return nil
}
