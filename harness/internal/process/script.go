package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/onceover-dev/onceover/harness/internal/secrets"
)

const maxPrinted = 64 << 20

// toolVariables tell a program how to run, and not where to connect.
var toolVariables = []string{
	"PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR",
	"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "VIRTUAL_ENV", "PYTHONPATH", "NODE_PATH", "JAVA_HOME",
}

// scriptEnvironment leaves out whatever could aim a reset at another database,
// such as PGHOST or DATABASE_URL. Passwords pass, so that no file need hold them.
func scriptEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return !slices.Contains(toolVariables, name) && (!secrets.Named(name) || strings.Contains(value, "://"))
	})
}

// capped keeps what is written, up to a limit. Passing that ends the script.
type capped struct {
	data     []byte
	overflow context.CancelCauseFunc
}

func (c *capped) Write(data []byte) (int, error) {
	if len(c.data)+len(data) > maxPrinted {
		c.overflow(fmt.Errorf("it printed more than the limit of %d MiB", maxPrinted>>20))
	} else {
		c.data = append(c.data, data...)
	}
	return len(data), nil
}

// Script runs the command to its end, and returns what it printed. Its error
// holds the end of what it printed as errors, less any secret.
func (c Command) Script(ctx context.Context, placeholders []string) ([]byte, error) {
	cmd, err := c.build(scriptEnvironment(), nil, placeholders)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	printed, complaints := &capped{overflow: cancel}, new(tail)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = printed, complaints, time.Second
	group, err := startGroup(cmd)
	if err != nil {
		return nil, err
	}
	defer group.end()
	defer context.AfterFunc(ctx, group.kill)()
	if err = cmd.Wait(); ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		err = errors.New(secrets.In(cmd.Env, cmd.Args).Hide(strings.TrimSpace(err.Error() + "\n" + complaints.String())))
	}
	return printed.data, err
}
