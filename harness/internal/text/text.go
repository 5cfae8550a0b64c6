// Package text reads the files that users write.
package text

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode gives UTF-8 for text that starts with a byte order mark, and leaves any other bytes as they are.
func Decode(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// ReadFile reads a whole file of at most limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tooLarge := fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
	info, err := file.Stat()
	if err != nil {
		return nil, err
	} else if info.Size() > limit {
		return nil, tooLarge
	}
	// A pipe has no size, and decoding changes it.
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err = data.ReadFrom(io.LimitReader(Decode(file), limit+1)); int64(data.Len()) > limit {
		return nil, tooLarge
	}
	return data.Bytes(), err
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
