package secrets

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	// salt keeps a digest from being tested against guesses.
	salt        = rand.Text()
	mentionName = regexp.MustCompile(`(?i)` + names)
)

// A Screen takes secrets out of outputs that are compared. What the events hold
// is the user's data, whatever its name, and stays.
type Screen struct {
	known  Known
	events []byte
}

// Screen returns a screen for a run with these events.
func (k Known) Screen(events []byte) Screen {
	return Screen{slices.DeleteFunc(slices.Clone(k), func(secret string) bool { return bytes.Contains(events, []byte(secret)) }), events}
}

// Text hides the known secrets.
func (s Screen) Text(text string) string { return s.known.replace(text) }

// Field hides a value that is named like a secret behind a digest, so that
// different records stay different.
func (s Screen) Field(name, value string) string {
	if !Named(name) || bytes.Contains(s.events, []byte(value)) {
		return s.Text(value)
	}
	return fmt.Sprintf("[hidden %.6x]", sha256.Sum256([]byte(salt+value)))
}

// Value screens the strings of a JSON value, or else the whole as text.
func (s Screen) Value(value []byte) []byte {
	text := s.Text(string(value))
	if text == string(value) && !mentionName.MatchString(text) {
		return value
	}
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(value))
	if decoder.UseNumber(); !json.Valid(value) || decoder.Decode(&tree) != nil {
		return []byte(text)
	}
	var screened strings.Builder
	encoder := json.NewEncoder(&screened)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s.tree("", tree)) // it was JSON a moment ago
	return []byte(strings.TrimSpace(screened.String()))
}

func (s Screen) tree(name string, node any) any {
	switch node := node.(type) {
	case string:
		return s.Field(name, node)
	case []any:
		for i := range node {
			node[i] = s.tree(name, node[i])
		}
	case map[string]any:
		for field := range node {
			node[field] = s.tree(field, node[field])
		}
	}
	return node
}
