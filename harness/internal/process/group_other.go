//go:build !unix

package process

import (
	"errors"
	"os"
	"os/exec"
)

type group struct{}

func supported() error {
	return errors.New("commands are checked with Unix signals, which this system lacks: use WSL, or check a Go function")
}

func startGroup(*exec.Cmd) (*group, error) { return nil, supported() }
func (*group) id() int                     { return 0 }
func (*group) kill()                       {}
func (*group) terminate()                  {}
func (*group) pause() func()               { return func() {} }
func (*group) end()                        {}
func peakMemory(*os.ProcessState) int64    { return 0 }
func detach(*exec.Cmd)                     {}
