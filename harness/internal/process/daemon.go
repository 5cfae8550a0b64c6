package process

import (
	"os/exec"
)

// A Daemon is a server that we run. It ends when we do, however that comes about.
type Daemon struct {
	group  *group
	output tail
	ended  chan struct{}
}

// StartDaemon runs cmd in a process group of its own.
func StartDaemon(cmd *exec.Cmd) (_ *Daemon, err error) {
	d := &Daemon{ended: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &d.output, &d.output
	if d.group, err = startGroup(cmd); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // its owner knows whether it was meant to end
		d.group.end()
		close(d.ended)
	}()
	return d, nil
}

// Kill returns once it has ended.
func (d *Daemon) Kill() {
	d.group.kill()
	<-d.ended
}

// Stop asks it to end.
func (d *Daemon) Stop() { d.group.terminate() }

// Pause freezes it.
func (d *Daemon) Pause() (resume func()) { return d.group.pause() }

// Ended is closed once it has.
func (d *Daemon) Ended() <-chan struct{} { return d.ended }

// Log returns the end of what it printed.
func (d *Daemon) Log() string { return d.output.String() }
