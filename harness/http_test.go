package harness_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/delivery"
	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
	"github.com/onceover-dev/onceover/reports"
)

type call func(method, target string, body []byte, headers ...string) (status int, reply string, err error)

func calling(guarantee properties.Guarantee, api harness.HTTP, handle func(call, []byte) error) harness.Spec {
	run := func(ctx context.Context, env harness.Env) error {
		client := &http.Client{Timeout: 3 * time.Second, Transport: new(http.Transport)}
		defer client.CloseIdleConnections()
		do := func(method, target string, body []byte, headers ...string) (int, string, error) {
			request, _ := http.NewRequestWithContext(ctx, method, "http://"+env.Address("api")+target, bytes.NewReader(body))
			for i := 0; i < len(headers); i += 2 {
				request.Header.Set(headers[i], headers[i+1])
			}
			response, err := client.Do(request)
			if err != nil {
				return 0, "", err
			}
			defer response.Body.Close()
			reply, err := io.ReadAll(response.Body)
			return response.StatusCode, string(reply), err
		}
		return transforming(delivery.AtLeastOnce, func(_ harness.Env, value []byte) ([]*kgo.Record, error) { return nil, handle(do, value) })(ctx, env)
	}
	return harness.Spec{
		Run: run, Input: orders, Guarantee: guarantee, Outputs: []harness.Output{{Name: "api", HTTP: &api}},
		Instances: 1, Faults: []string{"sink-failure"}, Scenarios: 20,
	}
}

// posting fails on any status but 200 and those that it takes for success.
func posting(tolerated ...int) func(call, []byte) error {
	return func(do call, event []byte) error {
		status, _, err := do("POST", "/mail", event)
		if err == nil && status != http.StatusOK && fmt.Sprint(tolerated) != fmt.Sprint([]int{status}) {
			err = fmt.Errorf("status %d", status)
		}
		return err
	}
}

func TestHTTPVerdicts(t *testing.T) {
	if t.Parallel(); testing.Short() {
		t.Skip("it takes searches on the real clock")
	}
	t.Run("repeats are at-least-once", func(t *testing.T) {
		t.Parallel()
		expect(t, calling(properties.AtLeastOnce, harness.HTTP{}, posting()), reports.Holds)
	})
	t.Run("429 taken for success", func(t *testing.T) {
		t.Parallel()
		expect(t, calling(properties.AtLeastOnce, harness.HTTP{}, posting(429)), properties.Lost, "with 429", "never commit past it")
	})
	t.Run("a new key for each attempt", func(t *testing.T) {
		t.Parallel()
		expect(t, calling(properties.ExactlyOnce, harness.HTTP{IdempotencyKey: "Idempotency-Key"}, func(do call, event []byte) error {
			status, _, err := do("POST", "/mail", event, "Idempotency-Key", time.Now().String())
			if err == nil && status != http.StatusOK {
				err = fmt.Errorf("status %d", status)
			}
			return err
		}), properties.Duplicated, "POST /mail", "idempotency key that comes from the record")
	})
}

func TestOneKeyForDifferentCallsIsNoPass(t *testing.T) {
	t.Parallel()
	s := calling(properties.ExactlyOnce, harness.HTTP{IdempotencyKey: "Idempotency-Key"}, func(do call, event []byte) error {
		_, _, err := do("POST", "/pay", event, "Idempotency-Key", "always the same")
		return errors.Join(err, posting()(do, event))
	})
	expect(t, s, reports.Inconclusive, "two different calls to api had the same Idempotency-Key")
}

func TestACallTimesOutAfterItTookHold(t *testing.T) {
	t.Parallel()
	h := harness.NewRig(t, calling(properties.AtLeastOnce, harness.HTTP{}, posting())).Run(t, oneEvent("sink-failure during effect 1 with timeout"))
	if exits := h.Find(history.Exit); len(h.Output["api"]) != 2 || !strings.Contains(exits[0].Error, "Timeout exceeded") {
		t.Errorf("got %d calls and the exits %v", len(h.Output["api"]), exits)
	}
}

func TestWhatIsRecordedOfCalls(t *testing.T) {
	t.Setenv("HOOK_SECRET", "from-the-environment")
	const form = "application/x-www-form-urlencoded"
	api := harness.HTTP{IdempotencyKey: "Idempotency-Key", Replies: []harness.Reply{
		{Request: "post /search", Body: "found", Lookup: true}, {Request: "GET /sms/{to}", Effect: true}, {Request: "/gone", Status: 404},
	}}
	s := calling(properties.AtLeastOnce, api, func(do call, _ []byte) error {
		if _, reply, err := do("POST", "/search", nil); reply != "found" {
			return fmt.Errorf("the reply was %q: %w", reply, err)
		}
		_, _, _ = do("POST", "/oauth", []byte("grant_type=client_credentials&client_secret=in-a-form"), "Content-Type", form)
		_, _, _ = do("GET", "/prices?api_key=in-a-query", nil)
		_, _, _ = do("POST", "/gone", nil)
		_, _, _ = do("GET", "/sms/1?z=1&a=2", nil)
		_, _, _ = do("POST", "/hook/from-the-environment", []byte("b=2&a=1"), "Content-Type", form, "Authorization", "Bearer in-a-header")
		for _, path := range []string{"/a", "/a", "/b"} {
			_, _, _ = do("PUT", path, []byte(`{"card_token":"7","password":"in-a-body"}`), "Idempotency-Key", "one")
		}
		return nil
	})
	h := harness.NewRig(t, s).Run(t, oneEvent())
	var got []string
	for _, record := range h.Output["api"] {
		text, _, _ := strings.Cut(string(record.Key)+" "+string(record.Value), "[hidden ")
		got = append(got, text)
	}
	want := `GET /sms/1?a=2&z=1 |POST /hook/[hidden] {"a":"1","b":"2"}|PUT /a {"card_token":"7","password":"|PUT /b {"card_token":"7","password":"`
	if strings.Join(got, "|") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, "|"), want)
	}
	holdsNoSecret(t, h, "in-a-", "from-the-environment")
}

func TestBadReplies(t *testing.T) {
	for want, replies := range map[string][]harness.Reply{
		"with no host or query":   {{Request: "POST https://example.com/a"}},
		"differs from the others": {{Request: "/a"}, {Request: "/a"}},
		"give 200 to 599":         {{Request: "/a", Status: 20}},
	} {
		refused(t, calling(properties.AtLeastOnce, harness.HTTP{Replies: replies}, posting()), want)
	}
}
