package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DefaultPath is the name of the file that is used when none is given.
const DefaultPath = "onceover.yaml"

const maxBytes = 1 << 20

// Load reads a file, and joins its relative paths to its folder.
func Load(path string) (File, error) {
	source, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer func() { _ = source.Close() }() // it was only read
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return File{}, err
	}
	if len(data) > maxBytes {
		return File{}, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxBytes>>20)
	}
	f, err := parse(data)
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	f.anchor(filepath.Dir(path))
	return f, nil
}

func parse(data []byte) (f File, err error) {
	documents := yaml.NewDecoder(bytes.NewReader(data))
	var root *yaml.Node
	for {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return f, errors.New(`it holds no settings: "onceover init" writes a file to start from`)
		case errors.Is(err, io.EOF):
			err = new(decoder).decode(root, "the file", reflect.ValueOf(&f).Elem())
			return f, err
		case err != nil:
			return f, withSuspect(err, data)
		case isNull(document.Content[0]):
		case root != nil:
			return f, at(&document, "a second document begins: keep one in each file")
		default:
			root = document.Content[0]
		}
	}
}

func (f *File) anchor(folder string) {
	f.Dir = cmp.Or(f.Dir, ".")
	paths := []*string{&f.Dir}
	for i := range f.Inputs {
		paths = append(paths, &f.Inputs[i].Events, &f.Inputs[i].Schema, &f.Inputs[i].Avro, &f.Inputs[i].KeyAvro)
	}
	for i := range f.Topics {
		paths = append(paths, &f.Topics[i].Preload, &f.Topics[i].Avro, &f.Topics[i].KeyAvro)
	}
	for i := range f.Outputs {
		paths = append(paths, &f.Outputs[i].Avro, &f.Outputs[i].KeyAvro)
	}
	for i := range f.Dependencies {
		f.Dependencies[i].Dir = cmp.Or(f.Dependencies[i].Dir, ".")
		paths = append(paths, &f.Dependencies[i].Dir)
	}
	for _, path := range paths {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(folder, *path)
		}
	}
}
