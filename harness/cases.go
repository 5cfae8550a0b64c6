package harness

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/onceover-dev/onceover/reports"
)

var unsafeInPath = regexp.MustCompile(`[^\pL\pN_.]+`)

// CasesDir is the folder under root for the cases of the processor of that name.
func CasesDir(root, name string) string {
	const longest = 80
	safe := []rune(strings.Trim(unsafeInPath.ReplaceAllString(name, "-"), "-."))
	return filepath.Join(root, cmp.Or(string(safe[:min(len(safe), longest)]), "processor"))
}

func readCases(dir string) (cases []Case, err error) {
	entries, err := os.ReadDir(dir)
	if dir == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() || !strings.EqualFold(filepath.Ext(entry.Name()), ".json") || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		saved, err := ReadCase(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		cases = append(cases, saved)
	}
	return cases, err
}

// save writes the case beside the earlier ones, which someone may have edited.
func (c Case) save(dir string) (path string, err error) {
	data, err := c.encode()
	if err == nil {
		err = os.MkdirAll(dir, 0o777)
	}
	for n := 1; err == nil || errors.Is(err, fs.ErrExist); n++ {
		if path = filepath.Join(dir, string(c.Kind)+".json"); n > 1 {
			path = filepath.Join(dir, fmt.Sprintf("%s-%d.json", c.Kind, n))
		}
		if existing, _ := os.ReadFile(path); bytes.Equal(existing, data) {
			return path, nil
		}
		var file *os.File
		if file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
			continue
		}
		_, err = file.Write(data)
		if err = errors.Join(err, file.Close()); err == nil {
			return path, nil
		}
		_ = os.Remove(path) // half a case would fail every later check
	}
	return "", err
}

func (c Case) shows(v reports.Violation) bool { return c.Kind == v.Kind }

func within(dir, path string) bool { return filepath.Dir(path) == filepath.Clean(dir) }
