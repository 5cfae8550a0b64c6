// Package schema draws JSON values that a JSON Schema accepts.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"
)

const (
	// probes is how many values are drawn at load, to find a schema's faults early.
	probes = 64
	// patience is how many of them may fail before one has succeeded.
	patience = 16
)

// Load returns a generator of valid values, each of at most maxBytes.
func Load(path string, maxBytes int) (*rapid.Generator[[]byte], error) {
	root, err := compile(path)
	if err == nil {
		var values *rapid.Generator[[]byte]
		if values, err = generator(root, maxBytes); err == nil {
			return values, nil
		}
	}
	return nil, fmt.Errorf("%s: %w", path, err)
}

func generator(root *jsonschema.Schema, maxBytes int) (*rapid.Generator[[]byte], error) {
	var known [][]byte
	for seed := range uint64(probes) {
		value, err := encoded(root, seed, maxBytes)
		switch {
		case err == nil:
			known = append(known, value)
		case errors.Is(err, errUnsupported):
			return nil, err
		case len(known) == 0 && seed == patience:
			return nil, fmt.Errorf(`found no value that fits: loosen the schema or give it "examples": %w`, err)
		}
	}
	// Single bits are even. rapid's numbers favour a few values, and events would repeat.
	bits := rapid.SliceOfN(rapid.Bool(), 40, 40)
	return rapid.Map(bits, func(bits []bool) []byte {
		var seed uint64
		for _, bit := range bits {
			if seed <<= 1; bit {
				seed++
			}
		}
		value, err := encoded(root, seed, maxBytes)
		if err != nil {
			// Bad luck with a tight schema must not end a check.
			return bytes.Clone(known[seed%uint64(len(known))])
		}
		return value
	}), nil
}

func encoded(root *jsonschema.Schema, seed uint64, maxBytes int) ([]byte, error) {
	d := drawer{Rand: rand.New(rand.NewPCG(seed, 0)), room: maxBytes}
	value, err := d.value(parts{root}, 0)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	if out.Len() > maxBytes {
		return nil, errTooLarge
	}
	return bytes.TrimSpace(out.Bytes()), nil
}
