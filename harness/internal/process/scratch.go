package process

import (
	"errors"
	"os"
	"os/exec"
)

// janitorScript removes a folder when its input ends, which happens however we
// end. It first lets the keepers kill whatever writes there.
const janitorScript = `trap '' HUP INT TERM; read -r done; [ -n "$done" ] || { sleep 1; rm -rf -- "$1"; }`

// Scratch makes a temporary folder that is removed even if we are killed.
func Scratch(pattern string) (dir string, remove func() error, err error) {
	if err := supported(); err != nil {
		return "", nil, err
	}
	if dir, err = os.MkdirTemp("", pattern); err != nil {
		return "", nil, err
	}
	janitor := exec.Command("/bin/sh", "-c", janitorScript, "onceover-janitor", dir)
	detach(janitor)
	lifeline, err := janitor.StdinPipe()
	if err == nil {
		err = janitor.Start()
	}
	if err != nil {
		return "", nil, errors.Join(err, os.Remove(dir))
	}
	return dir, func() error {
		err := os.RemoveAll(dir)
		_, _ = lifeline.Write([]byte("done\n"))
		_ = janitor.Wait() // its work is done
		return err
	}, nil
}
