package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/google/renameio/v2/maybe"

	"github.com/onceover-dev/onceover/harness/internal/text"
	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/reports"
)

const (
	entryFormat   = 1
	maxEntryBytes = 64 << 20
	entrySuffix   = ".result"
	runsFolder    = "runs"
)

// An entry is one shard's result for one processor, as far as it has got.
type entry struct {
	Format   int       `json:"format"`
	Started  time.Time `json:"started"`
	Shard    int       `json:"shard"`
	Shards   int       `json:"shards"`
	Finished bool      `json:"finished"`
	// Folder is the results folder, as the paths in Result begin.
	Folder string `json:"folder"`
	// Survey tells apart shards that saw the processor take other kinds of step.
	Survey uint32         `json:"survey,omitempty"`
	Result reports.Result `json:"result"`
}

// A journal keeps one processor's result on disk. Each write replaces its file
// whole, so a kill at any moment leaves one that opens. A nil journal keeps nothing.
type journal struct {
	spec  Spec
	shard Shard
	began time.Time
	// stem begins the paths of its files, and no other run's.
	stem string

	mu sync.Mutex
	// failure is the first write that the disk refused.
	failure error
}

func newJournal(spec Spec, shard Shard, began time.Time) *journal {
	if spec.Results == "" {
		return nil
	}
	name := CasesDir(filepath.Join(spec.Results, runsFolder), spec.Name)
	stem := fmt.Sprintf("%s.%s-%04x.%d-of-%d", name, began.UTC().Format("20060102-150405"), rand.N(1<<16), shard.Index, shard.Of)
	return &journal{spec: spec, shard: shard, began: began, stem: stem}
}

func (j *journal) save(path string, data []byte) error {
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		err = maybe.WriteFile(path, data, 0o666)
	}
	if err == nil {
		return nil
	}
	if errors.Is(err, syscall.ENOSPC) {
		err = fmt.Errorf("the disk is full (%w)", syscall.ENOSPC)
	}
	err = fmt.Errorf("the results cannot be written to %s: %w", j.spec.Results, err)
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.failure == nil {
		j.failure = err
	}
	return err
}

// write also reports an earlier failure to save a history.
func (j *journal) write(e entry) error {
	if j == nil {
		return nil
	}
	e.Format, e.Started, e.Shard, e.Shards, e.Folder = entryFormat, j.began.UTC(), j.shard.Index, j.shard.Of, j.spec.Results
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	_ = j.save(j.stem+entrySuffix, data) // it is kept as the failure
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.failure
}

// saveHistory replaces the history of the same violation, as when it has been shrunk.
func (j *journal) saveHistory(failure *trial) (path string, err error) {
	if j == nil {
		return "", nil
	}
	v := failure.Violations[0]
	output := 1 + slices.IndexFunc(failure.Against, func(e *properties.Expectation) bool { return e.Output == v.Output })
	data, err := encodeHistory(j.spec.Name, failure.History, failure.Against)
	name := fmt.Sprintf("%s-%d", v.Kind, output)
	if len(failure.scenario.Events) < len(failure.History.Input) {
		name += "-round" // a soak's, which its case does not replace
	}
	if path = fmt.Sprintf("%s.%s.history", j.stem, name); err == nil {
		err = j.save(path, data)
	}
	if err != nil {
		return "", err
	}
	return path, nil
}

func readEntry(path string) (e entry, err error) {
	data, err := text.ReadFile(path, maxEntryBytes)
	if err != nil {
		return e, err
	}
	if e, err = decodeEntry(data); err != nil {
		return e, fmt.Errorf("the result %s is damaged: %w. Delete it, or run its shard again", path, err)
	}
	// The folder may have moved, as a CI artifact does.
	folder := filepath.Dir(filepath.Dir(path))
	for i := range e.Result.Violations {
		for _, saved := range []*string{&e.Result.Violations[i].Case, &e.Result.Violations[i].History} {
			if inside, err := filepath.Rel(e.Folder, *saved); *saved != "" && err == nil && filepath.IsLocal(inside) {
				*saved = filepath.Join(folder, inside)
			}
		}
	}
	return e, nil
}

// decodeEntry passes over fields that it does not know, since results gain them.
func decodeEntry(data []byte) (e entry, err error) {
	if err := checkFormat(data, entryFormat); err != nil {
		return e, err
	}
	if err := json.Unmarshal(data, &e); err != nil {
		return e, text.Locate(data, err)
	}
	verdict := e.Result.Verdict
	if !slices.Contains([]reports.Verdict{reports.Holds, reports.Violated, reports.Inconclusive}, verdict) || (verdict == reports.Violated) != (len(e.Result.Violations) > 0) {
		return e, fmt.Errorf("it has the verdict %q, with %s", verdict, reports.Count(len(e.Result.Violations), "violation"))
	}
	return e, Shard{e.Shard, e.Shards}.check()
}
