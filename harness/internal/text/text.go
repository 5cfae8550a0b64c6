// Package text reads the files that users write.
package text

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode gives UTF-8 for text that starts with a byte order mark, and leaves any other bytes as they are.
func Decode(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// ReadFile reads a whole file of at most limit bytes. It refuses a legacy
// encoding, whose letters encoding/json would replace without a word.
func ReadFile(path string, limit int64) ([]byte, error) {
	data, err := ReadAny(path, limit)
	if err == nil && !utf8.Valid(data) {
		return nil, fmt.Errorf("%s is not UTF-8: save it as that", path)
	}
	return data, err
}

// ReadAny is [ReadFile] for a format that passes over what is not ASCII.
func ReadAny(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tooLarge := fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return nil, tooLarge
	}
	// A pipe has no size, and decoding changes it.
	data, err := io.ReadAll(io.LimitReader(Decode(file), limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return data, err
}

// Locate adds the line to an error from decoding JSON.
func Locate(data []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", line(syntax.Offset), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: %q cannot be a JSON %s", line(mismatch.Offset), mismatch.Field, mismatch.Value)
	}
	return err
}
