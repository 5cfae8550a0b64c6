package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/onceover-dev/onceover/harness/internal/process"
)

const workerPlaceholder = "{worker}"

var (
	dependencyName = regexp.MustCompile(`^[a-zA-Z][\w-]*$`)
	hostName       = regexp.MustCompile(`^[\w.%:-]+$`)
	takenNames     = []string{"bootstrap", "instance", "state", "port", "worker", "registry", "in", "out", "group"}
)

// A Dependency is a server that the processor talks to over TCP, such as its
// database. Each instance reaches it through an address of its own, where each
// exchange is a step at which faults fire. A spec that has one runs on the real clock.
type Dependency struct {
	// Name is for [Env.Address] or, in a [Command], for {NAME}, {NAME.host} and {NAME.port}.
	Name string
	// Address is the server's HOST:PORT.
	Address string

	// Reset puts back all that the processor stores there, before each scenario.
	// A server that is only read needs none.
	Reset func(ctx context.Context, worker int) error
	// ResetCommand is a program in place of Reset. In it, {NAME} is Address. It
	// inherits only PATH and the like, and variables that are named like secrets.
	ResetCommand []string
	// Env and Dir are for ResetCommand, and for [Database.DumpCommand].
	Env map[string]string
	Dir string
	// PerWorker says that each worker number has a database of its own, so that
	// scenarios can run side by side. {worker} in ResetCommand, Env or Address implies it.
	PerWorker bool
}

// A Database is an output that is read back from a [Dependency].
type Database struct {
	// Dependency is its name, which may be left out if there is only one.
	Dependency string
	// Dump returns the rows, which are compared as JSON.
	Dump func(ctx context.Context, worker int) ([]map[string]any, error)
	// DumpCommand is a program in place of Dump, which prints a JSON object for
	// each row. It is run as [Dependency.ResetCommand] is.
	DumpCommand []string
	// Key names the columns that tell rows apart, where later events update
	// earlier rows. The output is then judged as a table.
	Key []string
}

func (d Dependency) resets() bool { return d.Reset != nil || len(d.ResetCommand) > 0 }

func (d Dependency) address(worker int) string {
	return strings.ReplaceAll(d.Address, workerPlaceholder, strconv.Itoa(worker))
}

func (d Dependency) script(args []string) process.Command {
	return process.Command{Args: args, Dir: d.Dir, Env: d.Env}
}

// mentions reports whether a command's arguments or environment hold some text.
func mentions(c process.Command, text string) bool {
	return slices.ContainsFunc(slices.AppendSeq(slices.Clone(c.Args), maps.Values(c.Env)), func(word string) bool {
		return strings.Contains(strings.ReplaceAll(word, "${", "$"), text) // a shell's ${name} is its own
	})
}

func mentionsAddress(c process.Command, name string) bool {
	return mentions(c, "{"+name+"}") || mentions(c, "{"+name+".port}")
}

func (d Dependency) tellsWorkersApart(c process.Command) bool {
	return strings.Contains(d.Address, workerPlaceholder) || mentions(c, workerPlaceholder)
}

// checkServerName is for dependencies and HTTP outputs, whose names are placeholders.
func (s *Spec) checkServerName(role, name string) error {
	switch {
	case !dependencyName.MatchString(name):
		return fmt.Errorf("the name of %s must be a word, such as db or payments", role)
	case slices.Contains(takenNames, name):
		return fmt.Errorf("{%s} has a meaning already: give %s another name", name, role)
	case s.Command != nil && !mentionsAddress(process.Command(*s.Command), name):
		return fmt.Errorf("the command is not told where %s is: put {%[1]s}, or {%[1]s.host} and {%[1]s.port}, in its arguments or its env", name)
	}
	return nil
}

func (s *Spec) completeDependency(i int) error {
	d := &s.Dependencies[i]
	if err := s.checkServerName("a dependency", d.Name); err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(d.address(0)) // an error leaves neither
	number, _ := strconv.ParseUint(port, 10, 32)
	d.PerWorker = d.PerWorker || len(d.ResetCommand) > 0 && d.tellsWorkersApart(d.script(d.ResetCommand))
	switch {
	case slices.ContainsFunc(s.Dependencies[:i], func(other Dependency) bool { return other.Name == d.Name }):
		return fmt.Errorf("dependency %q is named twice: keep one", d.Name)
	case !hostName.MatchString(host) || number < 1 || number > 65535:
		// It is not quoted, since it may be a URL with a password in it.
		return fmt.Errorf("the address of %s is not HOST:PORT, as in 127.0.0.1:5432: it is never taken from the environment, and has no scheme, user or path", d.Name)
	case d.Reset != nil && len(d.ResetCommand) > 0:
		return fmt.Errorf("dependency %q has both a Reset and a ResetCommand: keep one", d.Name)
	case d.PerWorker && s.Command != nil && !d.tellsWorkersApart(process.Command(*s.Command)):
		return fmt.Errorf("each worker has its own %s, and the command is not told which: put {worker} in its arguments or its env too", d.Name)
	}
	return d.checkScript("reset", d.ResetCommand)
}

func (d Dependency) checkScript(role string, args []string) error {
	if len(args) == 0 {
		return nil
	}
	script := d.script(args)
	_, port, _ := net.SplitHostPort(d.Address) // it has been checked
	switch {
	case !mentionsAddress(script, d.Name) && !mentions(script, port):
		return fmt.Errorf("the %s of %s is not told its address, which is never taken from the environment: put {%[2]s}, or {%[2]s.host} and {%[2]s.port}, in its arguments or the dependency's env", role, d.Name)
	case d.PerWorker && !d.tellsWorkersApart(script):
		return fmt.Errorf("each worker has its own %s, and the %s is not told which: put {worker} in it too", d.Name, role)
	}
	if err := script.Runnable(); err != nil {
		return fmt.Errorf("the %s of %s: %w", role, d.Name, err)
	}
	return nil
}

func (s *Spec) dependency(name string) (Dependency, bool) {
	i := slices.IndexFunc(s.Dependencies, func(d Dependency) bool { return d.Name == name })
	if i < 0 {
		return Dependency{}, false
	}
	return s.Dependencies[i], true
}

func (s *Spec) completeDatabase(o *Output) error {
	db := *o.Database
	if o.Database = &db; len(s.Dependencies) == 1 {
		db.Dependency = cmp.Or(db.Dependency, s.Dependencies[0].Name)
	}
	d, declared := s.dependency(db.Dependency)
	switch {
	case !declared:
		return fmt.Errorf("output %q is in the database %q, which is not a dependency: declare that with its address, and name it here", o.Name, db.Dependency)
	case !d.resets():
		return fmt.Errorf("output %q is in %s, which has no reset: each scenario must begin with the same rows", o.Name, d.Name)
	case (db.Dump == nil) == (len(db.DumpCommand) == 0):
		return fmt.Errorf("output %q needs one dump, which gives its rows as JSON", o.Name)
	case o.rule().Table && len(db.Key) == 0:
		return fmt.Errorf("output %q is judged as a table, so it needs a key: name the columns that tell its rows apart", o.Name)
	case slices.Contains(db.Key, ""):
		return errors.New("a key column of " + o.Name + " has no name")
	}
	return d.checkScript("dump", db.DumpCommand)
}
