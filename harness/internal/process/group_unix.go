//go:build unix

package process

import (
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
)

// keeperScript kills its process group when its input ends. We hold the other
// end, so that happens however we end, even by SIGKILL.
const keeperScript = `trap '' HUP INT TERM; echo; read -r _; kill -s KILL 0`

// A group is an instance's processes. Its leader is a keeper, which also keeps
// the group's ID from being reused while we might signal it.
type group struct {
	keeper   *exec.Cmd
	lifeline io.Closer

	mu    sync.Mutex
	ended bool
}

func supported() error { return nil }

func startGroup(cmd *exec.Cmd) (_ *group, err error) {
	g := &group{keeper: exec.Command("/bin/sh", "-c", keeperScript, "onceover-keeper")}
	g.keeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if g.lifeline, err = g.keeper.StdinPipe(); err != nil {
		return nil, err
	}
	ready, err := g.keeper.StdoutPipe()
	if err == nil {
		err = g.keeper.Start()
	}
	if err != nil {
		return nil, err
	}
	// Until it has spoken, a SIGTERM for the group would end the keeper too.
	if _, err = ready.Read(make([]byte, 1)); err == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.keeper.Process.Pid}
		err = cmd.Start()
	}
	if err != nil {
		g.end()
		return nil, err
	}
	return g, nil
}

// signal fails only for a group that is gone, which is as good as done.
func (g *group) signal(signal syscall.Signal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ended {
		return
	}
	_ = syscall.Kill(-g.id(), signal)
	if signal == syscall.SIGSTOP {
		_ = g.keeper.Process.Signal(syscall.SIGCONT)
	}
}

func (g *group) id() int    { return g.keeper.Process.Pid }
func (g *group) kill()      { g.signal(syscall.SIGKILL) }
func (g *group) terminate() { g.signal(syscall.SIGTERM) }

func (g *group) pause() (resume func()) {
	g.signal(syscall.SIGSTOP)
	return func() { g.signal(syscall.SIGCONT) }
}

// end kills what is left of the group, and reaps the keeper.
func (g *group) end() {
	g.kill()
	g.mu.Lock()
	g.ended = true
	g.mu.Unlock()
	_ = g.keeper.Wait() // it was killed
}

func peakMemory(state *os.ProcessState) int64 {
	peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // it has 32 bits on some systems
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}

// detach keeps a signal for our own process group from reaching cmd.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
