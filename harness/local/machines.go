package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/faults/wire"
	"github.com/onceover-dev/onceover/harness/internal/kafkajars"
	"github.com/onceover-dev/onceover/harness/internal/process"
)

const (
	controllerID  = 100
	shutdownGrace = 45 * time.Second
)

// machines are the brokers, and a controller apart from them, which no fault touches.
type machines struct {
	java, jars string
	settings   map[string]string
	remove     func() error
	controller *node
	brokers    []*node

	mu      sync.Mutex
	failure error
}

type node struct {
	id           int32
	dir, address string
	// daemon is nil while the node is meant to be down.
	daemon *process.Daemon
}

func (n *node) data() string       { return filepath.Join(n.dir, "data") }
func (n *node) properties() string { return filepath.Join(n.dir, "server.properties") }

func (n *node) String() string {
	if n.id == controllerID {
		return "the controller"
	}
	return fmt.Sprintf("broker %d", n.id)
}

func newMachines(ctx context.Context, config Config) (m *machines, err error) {
	m = &machines{settings: config.Settings}
	if m.java, err = kafkajars.Java(); err != nil {
		return nil, err
	}
	if m.jars, err = kafkajars.Dir(ctx); err != nil {
		return nil, err
	}
	var dir string
	if dir, m.remove, err = process.Scratch("onceover-kafka-"); err != nil {
		return nil, err
	}
	newNode := func(id int) *node {
		port, portErr := process.FreePort()
		err = errors.Join(err, portErr)
		return &node{id: int32(id), dir: filepath.Join(dir, strconv.Itoa(id)), address: "127.0.0.1:" + strconv.Itoa(port)}
	}
	m.controller = newNode(controllerID)
	for id := range config.Brokers {
		m.brokers = append(m.brokers, newNode(id))
	}
	if err != nil {
		return nil, errors.Join(err, m.remove())
	}
	return m, nil
}

func (m *machines) nodes() []*node { return append([]*node{m.controller}, m.brokers...) }

func (m *machines) command(ctx context.Context, n *node, args ...string) *exec.Cmd {
	// Native libraries are unpacked to the temporary folder, where a killed broker would leave them.
	own := []string{"-Djava.io.tmpdir=" + n.dir, "-cp", filepath.Join(m.jars, "*")}
	cmd := exec.CommandContext(ctx, m.java, slices.Concat(javaOptions, own, args)...)
	cmd.Dir = n.dir
	return cmd
}

func (m *machines) start(ctx context.Context) error {
	// This is a UUID in the URL form of base64, as Kafka wants.
	cluster := rand.Text()[:21] + "A"
	for _, n := range m.nodes() {
		if err := errors.Join(os.MkdirAll(n.data(), 0o700), os.WriteFile(n.properties(), []byte(m.properties(n)), 0o600)); err != nil {
			return err
		}
	}
	format := m.command(ctx, m.controller, "kafka.tools.StorageTool", "format", "--cluster-id", cluster, "--config", m.controller.properties())
	if output, err := format.CombinedOutput(); err != nil {
		return fmt.Errorf("%s cannot run Kafka, which needs Java 17 or later (%w): %s", m.java, err, gist(string(output)))
	}
	for _, n := range m.brokers {
		// That is all that formatting does for a broker, and it would take seconds.
		meta := fmt.Sprintf("version=1\ncluster.id=%s\nnode.id=%d\n", cluster, n.id)
		if err := os.WriteFile(filepath.Join(n.data(), "meta.properties"), []byte(meta), 0o600); err != nil {
			return err
		}
	}
	for _, n := range m.nodes() {
		if err := m.launch(n); err != nil {
			return err
		}
	}
	return nil
}

func (m *machines) launch(n *node) error {
	daemon, err := process.StartDaemon(m.command(context.Background(), n, "kafka.Kafka", n.properties()))
	if err != nil {
		return fmt.Errorf("starting %v: %w", n, err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	n.daemon = daemon
	return nil
}

// gist is a JVM's last words, less its stack frames.
func gist(output string) string {
	lines := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool { return line == "" || line[0] == '\t' && !strings.Contains(line, "Error") })
	if len(lines) == 0 {
		return "it printed nothing"
	}
	return strings.Join(lines[max(0, len(lines)-4):], "\n  ")
}

func (m *machines) Err() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, n := range m.nodes() {
		if n.daemon == nil || m.failure != nil {
			continue
		}
		select {
		case <-n.daemon.Ended():
			m.failure = fmt.Errorf("%v of the local cluster has died: %s", n, gist(n.daemon.Log()))
		default:
		}
	}
	return m.failure
}

// disown returns a node's process, whose end is from now on no failure.
func (m *machines) disown(n *node) (daemon *process.Daemon) {
	m.mu.Lock()
	defer m.mu.Unlock()
	daemon, n.daemon = n.daemon, nil
	return daemon
}

func (m *machines) Strike(broker int32, blow faults.Blow) (restore func() error) {
	n := m.brokers[broker]
	if err := m.Err(); err != nil || n.daemon == nil {
		return func() error { return err }
	}
	if blow == faults.Pause {
		resume := n.daemon.Pause()
		return func() error { resume(); return nil }
	}
	daemon := m.disown(n)
	if blow == faults.Shutdown {
		daemon.Stop()
		select {
		case <-daemon.Ended():
			return func() error { return m.launch(n) }
		case <-time.After(shutdownGrace):
		}
	}
	daemon.Kill()
	m.endSession(n)
	return func() error { return m.launch(n) }
}

// endSession does at once what a dead broker's session timeout would, which is there to fall back on.
func (m *machines) endSession(n *node) {
	socket, err := net.DialTimeout("tcp", m.controller.address, time.Second)
	if err != nil {
		return
	}
	defer func() { _ = socket.Close() }()
	_ = socket.SetDeadline(time.Now().Add(5 * time.Second))
	_, _ = wire.Call[*kmsg.UnregisterBrokerResponse](wire.NewConn(socket), &kmsg.UnregisterBrokerRequest{BrokerID: n.id})
}

func (m *machines) stop() error {
	for _, n := range m.nodes() {
		if daemon := m.disown(n); daemon != nil {
			daemon.Kill()
		}
	}
	return m.remove()
}
