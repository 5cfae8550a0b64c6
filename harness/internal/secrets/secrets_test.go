package secrets

import (
	"strings"
	"testing"
)

func TestKnownSecretsAreHidden(t *testing.T) {
	known := In(
		[]string{"DB_PASSWORD=alpha-1", "URL=postgres://app:bravo%402@db/shop", "BROKER=kafka://localhost:19092", "USE_TOKEN=false", "LEVEL=debug", "MYSQL_PWD=golf-7", "PWD=/home"},
		[]string{"app", "--api-key", "charlie-3", "--sasl.password=delta-4", "-X", `sasl.jaas.config=module password="echo-5";`, "-H", "Authorization: Bearer foxtrot-6"},
	)
	got := known.Hide("alpha-1 bravo@2 bravo%402 charlie-3 delta-4 echo-5 foxtrot-6 golf-7 debug 19092 false /home")
	if want := strings.Repeat(hidden+" ", 8) + "debug 19092 false /home"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMarkedSecretsAreHidden(t *testing.T) {
	for _, text := range []string{"redis://:§@cache", "postgres://app:§@db:5432/x", "app:§@tcp(db)/x", "host=db password=§ user=app", `{"apiKey": "§"}`, "/a?token=§&b=1", "http://db:80/a@b"} {
		if got, want := (Known{}).Hide(strings.ReplaceAll(text, "§", "p@w")), strings.ReplaceAll(text, "§", hidden); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestScreenedRecordsStayComparable(t *testing.T) {
	screen := Known{"12345", "in-the-events"}.Screen([]byte("in-the-events"))
	value := func(token string) string {
		return string(screen.Value([]byte(`{"n":12345,"tokens":["` + token + `"]}`)))
	}
	if a := value("abc"); a != value("abc") || a == value("abd") || !strings.HasPrefix(a, `{"n":12345,"tokens":["[hidden `) {
		t.Errorf("got %s", a)
	}
	if got := value("in-the-events"); !strings.Contains(got, "in-the-events") {
		t.Errorf("the user's data became %s", got)
	}
}
