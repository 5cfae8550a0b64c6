package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/processors"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// The README's test, in a module of its own and with no build tag, finds a
// commit before the flush, and passes once that is mended.
func TestTheReadmeExample(t *testing.T) {
	if testing.Short() {
		t.Skip("builds another module")
	}
	root, _ := filepath.Abs("../..")
	example := filepath.Join(root, "processors", "invoices")
	test, sound := read(t, filepath.Join(example, "invoices_test.go")), read(t, filepath.Join(example, "invoices.go"))
	if function := test[strings.Index(test, "func Test"):]; !strings.Contains(read(t, filepath.Join(root, "README.md")), function) {
		t.Fatalf("the README does not show\n%s", function)
	}
	faulty := regexp.MustCompile(`(?s)(\t\tif err := client.ProduceSync.*?\}\n)(\t\tif err := client.Commit.*?\}\n)`).ReplaceAllString(sound, "$2$1")

	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(example)); err != nil {
		t.Fatal(err)
	}
	write := func(name, content string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	goIn := func(args ...string) (string, error) {
		cmd := exec.Command("go", args...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	for _, args := range [][]string{{"mod", "init", "example.com/shop"}, {"mod", "edit", "-replace", strings.TrimSuffix(module, "/") + "=" + root}, {"mod", "tidy"}} {
		if output, err := goIn(args...); err != nil {
			t.Fatalf("go %v: %v\n%s", args, err, output)
		}
	}

	write("invoices.go", faulty)
	if output, err := goIn("test"); err == nil || !strings.Contains(output, "1 record lost") || !strings.Contains(output, "Commit after the flush") {
		t.Fatalf("want a loss, got %v\n%s", err, output)
	}
	read(t, filepath.Join(dir, "testdata", "onceover", "TestInvoices", "lost.json"))
	write("invoices.go", sound)
	if output, err := goIn("test"); err != nil {
		t.Fatalf("want a pass, got %v\n%s", err, output)
	}
}

func TestTheManualListsEveryFaultAndMistake(t *testing.T) {
	for _, kind := range faults.Kinds() {
		if !strings.Contains(read(t, "../../docs/faults.md"), "`"+kind+"`") {
			t.Errorf("docs/faults.md lacks %s", kind)
		}
	}
	for _, p := range processors.All() {
		row := regexp.MustCompile(fmt.Sprintf("`%s`.* %s \\| `%s`", p.Name, p.Guarantee, p.Breaks))
		if strings.HasPrefix(p.Name, "mistake/") && !row.MatchString(read(t, "../../docs/mistakes.md")) {
			t.Errorf("docs/mistakes.md lacks %s", p.Name)
		}
	}
}
