package reports

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/google/renameio/v2/maybe"
)

// A format is one of the files that a run is rendered to.
type format struct {
	name, extension string
	// signature, near the top, tells our own file from someone else's of that name.
	signature string
	render    func(Run, io.Writer) error
}

const signedWithin = 512

var (
	htmlFormat     = format{"index", ".html", `<meta name="generator" content="onceover">`, Run.writeHTML}
	junitFormat    = format{"junit", ".xml", signedComment, Run.writeJUnit}
	markdownFormat = format{"summary", ".md", signedComment, Run.writeMarkdown}
)

const signedComment = "<!-- written by onceover -->"

// RunOf gathers results. Their seconds add up, as if one had followed another.
func RunOf(results ...Result) Run {
	run := Run{Verdict: Holds, Results: results}
	if len(results) == 0 {
		run.Verdict, run.Reason = Inconclusive, "No processor was checked."
	}
	for _, result := range results {
		run.Scenarios += result.Scenarios
		run.Seconds += result.Seconds
		if gravity(result.Verdict) > gravity(run.Verdict) {
			run.Verdict = result.Verdict
		}
	}
	return run
}

func gravity(v Verdict) int { return slices.Index([]Verdict{Holds, Inconclusive, Violated}, v) }

// Save writes index.html, junit.xml and summary.md into a folder, and sets Report
// if the page was written. It replaces each earlier file whole or not at all, and
// leaves any other file of such a name alone, by taking index-2.html and so on.
func (r *Run) Save(dir string) (err error) {
	if r.Report, err = htmlFormat.save(*r, dir); err != nil {
		return err
	}
	for _, f := range []format{junitFormat, markdownFormat} {
		if _, err := f.save(*r, dir); err != nil {
			return err
		}
	}
	return nil
}

// SaveHTML writes the result into a folder as one page that needs no network.
// It replaces an earlier report, and no other file.
func (r Result) SaveHTML(dir string) (path string, err error) { return htmlFormat.save(RunOf(r), dir) }

func (f format) save(run Run, dir string) (path string, err error) {
	var content bytes.Buffer
	if err := f.render(run, &content); err != nil {
		return "", err
	}
	path = filepath.Join(dir, f.name+f.extension)
	for n := 2; f.taken(path); n++ {
		path = filepath.Join(dir, fmt.Sprintf("%s-%d%s", f.name, n, f.extension))
	}
	if err = os.MkdirAll(dir, 0o777); err == nil {
		err = maybe.WriteFile(path, content.Bytes(), 0o666)
	}
	if errors.Is(err, syscall.ENOSPC) {
		return "", fmt.Errorf("writing %s: the disk is full: %w", path, syscall.ENOSPC)
	} else if err != nil {
		return "", fmt.Errorf("writing %s: %w", path, err)
	}
	return path, nil
}

// taken reports whether something that we did not write is at a path.
func (f format) taken(path string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return false // it is free, or else writing it will say what is wrong
	}
	if !info.Mode().IsRegular() {
		return true
	}
	existing, _ := os.ReadFile(path)
	return !bytes.Contains(existing[:min(len(existing), signedWithin)], []byte(f.signature))
}
