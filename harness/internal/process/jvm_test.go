package process

import "testing"

func TestTheUsersJVMOptionsComeLast(t *testing.T) {
	got := jvmOptions([]string{"JAVA_TOOL_OPTIONS=-Xmx1g", "LEVEL=debug", "JAVA_TOOL_OPTIONS=-Xmx2g"}, "/a b")
	if want := `JAVA_TOOL_OPTIONS="-Djava.io.tmpdir=/a b" -Xmx2g`; got != want {
		t.Errorf("got %s", got)
	}
}
