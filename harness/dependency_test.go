package harness_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/faults/toxiproxy"
	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/delivery"
	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
	"github.com/onceover-dev/onceover/reports"
)

// A lineStore is a server with a list of lines for each worker. It takes "WORKER
// VERB TEXT", and says whether the list lacked that line.
type lineStore struct {
	address string
	mu      sync.Mutex
	lines   map[int][]string
}

const slowWrite = 3 * time.Second

func newLineStore(t *testing.T, secure *tls.Config) *lineStore {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	s := &lineStore{address: listener.Addr().String(), lines: map[int][]string{}}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if secure != nil {
				conn = tls.Server(conn, secure)
			}
			go s.serve(conn)
		}
	}()
	return s
}

func (s *lineStore) serve(conn net.Conn) {
	defer conn.Close()
	for requests := bufio.NewScanner(conn); requests.Scan(); {
		var worker int
		var verb, text string
		_, _ = fmt.Sscan(requests.Text(), &worker, &verb, &text)
		if verb == "slow" {
			time.Sleep(slowWrite)
			verb = "row"
		}
		s.mu.Lock()
		fresh := !slices.Contains(s.lines[worker], verb+" "+text)
		s.lines[worker] = append(s.lines[worker], verb+" "+text)
		s.mu.Unlock()
		_, _ = fmt.Fprintln(conn, fresh)
	}
}

func (s *lineStore) reset(_ context.Context, worker int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.lines, worker)
	return nil
}

func (s *lineStore) dump(_ context.Context, worker int) (rows []map[string]any, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, line := range s.lines[worker] {
		if text, ok := strings.CutPrefix(line, "row "); ok {
			rows = append(rows, map[string]any{"event": text})
		}
	}
	return rows, nil
}

type send func(verb string) (fresh bool, err error)

// spec has a processor that handles each event over one connection.
func (s *lineStore) spec(guarantee properties.Guarantee, dial func(harness.Env) (net.Conn, error), handle func(send) error) harness.Spec {
	return harness.Spec{
		Run: func(ctx context.Context, env harness.Env) error {
			conn, err := dial(env)
			if err != nil {
				return err
			}
			defer conn.Close()
			replies := bufio.NewReader(conn)
			return transforming(delivery.AtLeastOnce, func(_ harness.Env, value []byte) ([]*kgo.Record, error) {
				return nil, handle(func(verb string) (fresh bool, err error) {
					if _, err = fmt.Fprintln(conn, env.Worker, verb, string(value)); err == nil && verb != "slow" {
						_, err = fmt.Fscanln(replies, &fresh)
					}
					return fresh, err
				})
			})(ctx, env)
		},
		Input: orders, Guarantee: guarantee, Instances: 1, Workers: 32,
		Dependencies: []harness.Dependency{{Name: "db", Address: s.address, Reset: s.reset, PerWorker: true}},
		Outputs:      []harness.Output{{Name: "rows", Database: &harness.Database{Dump: s.dump}}},
	}
}

func plainly(env harness.Env) (net.Conn, error) { return net.Dial("tcp", env.Address("db")) }

func sending(verbs ...string) func(send) error {
	return func(send send) (err error) {
		for i := 0; i < len(verbs) && err == nil; i++ {
			_, err = send(verbs[i])
		}
		return err
	}
}

func oneEvent(spellings ...string) harness.Scenario {
	return harness.Scenario{Events: []harness.Record{{Value: []byte("7")}}, Faults: faults.MustParse(spellings...)}
}

// The gap is one of seven that all look alike, and there are hardly more scenarios than the essential ones.
func TestEachExchangeOfAnEventIsEssential(t *testing.T) {
	if t.Parallel(); testing.Short() {
		t.Skip("it takes a search on the real clock")
	}
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	store := newLineStore(t, &tls.Config{Certificates: certified.TLS.Certificates})
	dial := func(env harness.Env) (net.Conn, error) {
		return tls.Dial("tcp", env.Address("db"), &tls.Config{InsecureSkipVerify: true})
	}
	s := store.spec(properties.AtLeastOnce, dial, func(send send) error {
		if err := sending("a", "b", "c", "d")(send); err != nil {
			return err
		}
		if fresh, err := send("seen"); err != nil || !fresh {
			return err
		}
		return sending("row", "e")(send)
	})
	s.Faults, s.Scenarios = []string{"crash"}, 26
	expect(t, s, properties.Lost, "sent to db", "one database transaction")
}

func TestAnExchangeLeftUntriedIsNoPass(t *testing.T) {
	t.Parallel()
	s := newLineStore(t, nil).spec(properties.AtLeastOnce, plainly, sending("a", "b", "row"))
	s.Faults, s.Scenarios = []string{"sink-failure"}, 4
	expect(t, s, reports.Inconclusive, "not yet tried")
}

func TestAnExchangeIsRefusedOrLosesItsReply(t *testing.T) {
	t.Parallel()
	rig := harness.NewRig(t, newLineStore(t, nil).spec(properties.AtLeastOnce, plainly, sending("row")))
	for fault, want := range map[string]struct {
		rows int
		fate history.Fate
	}{
		"crash before effect 1": {1, history.Undelivered}, "sink-failure before effect 1": {1, history.Undelivered},
		"crash during effect 1": {2, history.Unanswered}, "sink-failure during effect 1": {2, history.Unanswered},
	} {
		h := rig.Check(t, oneEvent(fault))
		if got := h.Find(history.Effect)[0].Fate; len(h.Output["rows"]) != want.rows || got != want.fate {
			t.Errorf("%s gave %d rows, and an exchange that was %q", fault, len(h.Output["rows"]), got)
		}
	}
}

func TestAByteFaultReachesADependency(t *testing.T) {
	t.Parallel()
	s := newLineStore(t, nil).spec(properties.AtLeastOnce, plainly, sending("row"))
	s.Toxiproxy = toxiproxy.Embed
	h := harness.NewRig(t, s).Run(t, oneEvent("black-hole during effect 1 for 200ms"))
	// The proxy passed the reply on, so only the toxic can have kept it from the client.
	if exits := h.Find(history.Exit); h.Find(history.Effect)[0].Fate != history.Answered || len(exits) == 0 || !strings.Contains(exits[0].Error, "EOF") || len(h.Output["rows"]) != 2 {
		t.Errorf("got %d rows, and the exits %v", len(h.Output["rows"]), exits)
	}
}

func TestASerialIDIsNoFalseAlarm(t *testing.T) {
	t.Parallel()
	store := newLineStore(t, nil)
	s := store.spec(properties.AtLeastOnce, plainly, sending("row"))
	s.Outputs[0].Database.Dump = func(ctx context.Context, worker int) ([]map[string]any, error) {
		rows, err := store.dump(ctx, worker)
		for i, row := range rows {
			row["serial"] = i + 1
		}
		return rows, err
	}
	for _, s.Partitions = range []int{1, 2} {
		expect(t, s, reports.Inconclusive, `Ignore: []string{"serial"}`)
	}
}

func TestAWriteInFlightIsWaitedFor(t *testing.T) {
	t.Parallel()
	s := newLineStore(t, nil).spec(properties.AtLeastOnce, plainly, func(send send) error {
		_, err := send("slow") // it does not wait, so the run ends with the write under way
		return err
	})
	s.Outputs = append(s.Outputs, harness.Output{Name: "done", Effect: true}) // output, so that the run does not wait for more
	process := s.Run
	s.Run = func(ctx context.Context, env harness.Env) error {
		return errors.Join(env.Effect("done", nil, nil), process(ctx, env))
	}
	for range 2 {
		if rows := harness.NewRig(t, s).Run(t, oneEvent()).Output["rows"]; len(rows) != 1 {
			t.Errorf("want the row, and none of an earlier scenario, got %d", len(rows))
		}
	}
}

func TestScenariosTakeTurnsAtOneDatabase(t *testing.T) {
	t.Parallel()
	s := newLineStore(t, nil).spec(properties.AtLeastOnce, plainly, sending("row"))
	s.Dependencies[0].PerWorker = false
	rig := harness.NewRig(t, s)
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			if rows := rig.Run(t, oneEvent()).Output["rows"]; len(rows) != 1 {
				t.Errorf("want this scenario's row alone, got %d", len(rows))
			}
		})
	}
	group.Wait()
}

func TestAProcessorThatPollsGoesQuiet(t *testing.T) {
	t.Parallel()
	s := newLineStore(t, nil).spec(properties.AtLeastOnce, plainly, sending("row"))
	process := s.Run
	s.Run = func(ctx context.Context, env harness.Env) error {
		go func() {
			for conn, err := plainly(env); err == nil; time.Sleep(10 * time.Millisecond) {
				_, _ = fmt.Fprintln(conn, env.Worker, "poll", time.Now().UnixNano())
				_, err = conn.Read(make([]byte, 64))
			}
		}()
		return process(ctx, env)
	}
	// Each poll as progress would keep a wait going to its limit of five minutes.
	if polls := harness.NewRig(t, s).Run(t, oneEvent()).Find(history.Effect); len(polls) > 5000 {
		t.Errorf("it went on for %d polls", len(polls))
	}
}

func TestBadDependencies(t *testing.T) {
	t.Parallel()
	const password = "hunter2hunter2"
	// No other test listens on this port, and so it stays closed.
	listener, err := net.Listen("tcp", "127.0.0.1:32749")
	if err != nil {
		t.Fatal(err)
	}
	_ = listener.Close()
	shell := func(script string) []string { return []string{"sh", "-c", script, "{db}", "{worker}"} }
	dumping := func(script string) func(*harness.Spec) {
		return func(s *harness.Spec) { s.Outputs[0].Database = &harness.Database{DumpCommand: shell(script)} }
	}
	cases := map[string]func(*harness.Spec){
		"db cannot be reached":     func(s *harness.Spec) { s.Dependencies[0].Address = listener.Addr().String() },
		"is not HOST:PORT":         func(s *harness.Spec) { s.Dependencies[0].Address = "app:" + password + "@127.0.0.1:5432" },
		"never taken from the env": func(s *harness.Spec) { s.Dependencies[0].Address = "" },
		"which has no reset":       func(s *harness.Spec) { s.Dependencies[0].Reset = nil },
		"has a meaning already":    func(s *harness.Spec) { s.Dependencies[0].Name = "port" },
		"is not a dependency":      func(s *harness.Spec) { s.Outputs[0].Database.Dependency = "other" },
		"so it needs a key":        func(s *harness.Spec) { s.Outputs[0].Table = true },
		`the key of rows is "id"`:  func(s *harness.Spec) { s.Outputs[0].Database.Key = []string{"id"} },
		"needs one dump":           func(s *harness.Spec) { s.Outputs[0].Database.Dump = nil },
		"failed: no way into db://app:[hidden]@host": func(s *harness.Spec) {
			s.Dependencies[0].Reset = func(context.Context, int) error { return errors.New("no way into db://app:" + password + "@host") }
		},
		"the dump of rows failed: it panicked": func(s *harness.Spec) {
			s.Outputs[0].Database.Dump = func(context.Context, int) ([]map[string]any, error) { panic("oops") }
		},
		`asked for the address of "cache"`: func(s *harness.Spec) {
			s.Run = func(_ context.Context, env harness.Env) error { return errors.New(env.Address("cache")) }
		},
		"never reached db through onceover": func(s *harness.Spec) {
			direct := func(harness.Env) (net.Conn, error) { return net.Dial("tcp", s.Dependencies[0].Address) }
			s.Run = new(lineStore).spec("", direct, sending("row")).Run
		},
		"must use the same database for each worker": func(s *harness.Spec) {
			process := s.Run
			s.Run = func(ctx context.Context, env harness.Env) error { env.Worker = 0; return process(ctx, env) }
		},
	}
	if runtime.GOOS != "windows" {
		cases["exit status 3 denied for [hidden]"] = func(s *harness.Spec) {
			dumping(`echo "denied for $DB_PASSWORD" >&2; exit 3`)(s)
			s.Dependencies[0].Env = map[string]string{"DB_PASSWORD": password}
		}
		cases["line 2 is not a JSON object"] = dumping(`echo '{}'; echo "(1 row) ` + password + `"`)
		cases["more than the limit of 64 MiB"] = dumping("cat /dev/zero")
		cases["had not ended after 2s"] = func(s *harness.Spec) {
			s.Dependencies[0].Reset, s.Dependencies[0].ResetCommand, s.StartTimeout = nil, shell("sleep 60"), 2*time.Second
		}
		cases["the dump of db is not told its address"] = func(s *harness.Spec) { s.Outputs[0].Database = &harness.Database{DumpCommand: []string{"true"}} }
		cases["the dump is not told which"] = func(s *harness.Spec) {
			s.Outputs[0].Database = &harness.Database{DumpCommand: []string{"echo", "{db}"}}
		}
		cases["the command is not told where db is"] = func(s *harness.Spec) { s.Run, s.Command = nil, &harness.Command{Args: []string{"true"}} }
	}
	var group sync.WaitGroup
	for want, spoil := range cases {
		s := newLineStore(t, nil).spec(properties.AtLeastOnce, plainly, sending("row"))
		spoil(&s)
		group.Go(func() {
			result, err := harness.Explore(t.Context(), s)
			if err == nil || strings.Contains(err.Error(), password) {
				t.Errorf("want %q and no password, got %v\n%s", want, err, result)
				return
			}
			mentions(t, err.Error(), want)
		})
	}
	group.Wait()
}

func holdsNoSecret(t *testing.T, h *history.History, secrets ...string) {
	t.Helper()
	text, records := fmt.Sprint(*h), slices.Concat(slices.Collect(maps.Values(h.Output))...)
	for _, step := range h.Steps {
		records = append(records, step.Records...)
	}
	for _, record := range records {
		text += fmt.Sprintf("%s %s %s", record.Key, record.Value, record.Headers)
	}
	for _, secret := range secrets {
		if strings.Contains(text, secret) {
			t.Errorf("%q is in the history", secret)
		}
	}
}

func TestCredentialsOnTheWireAndInErrorsAreNotKept(t *testing.T) {
	t.Parallel()
	s := newLineStore(t, nil).spec(properties.AtLeastOnce, plainly, func(send send) error {
		if err := sending("AUTH-swordfish", "row")(send); err != nil {
			return fmt.Errorf("host=db password=swordfish: %w", err)
		}
		return nil
	})
	h := harness.NewRig(t, s).Run(t, oneEvent("sink-failure before effect 1"))
	if holdsNoSecret(t, h, "swordfish"); !strings.Contains(h.Find(history.Exit)[0].Error, "host=db password=[hidden]") {
		t.Errorf("it exited with %q", h.Find(history.Exit)[0].Error)
	}
}
