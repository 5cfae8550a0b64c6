package process

import (
	"bytes"
	"sync"
)

const tailBytes = 8 << 10

// A tail keeps the last lines written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
	cut  bool
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text = append(t.text, data...); len(t.text) > 2*tailBytes {
		t.text, t.cut = append(t.text[:0], t.text[len(t.text)-tailBytes:]...), true
	}
	return len(data), nil
}

// String drops a line that was cut, since half a secret would not be recognised.
func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cut {
		_, whole, _ := bytes.Cut(t.text, []byte("\n"))
		return string(whole)
	}
	return string(t.text)
}
