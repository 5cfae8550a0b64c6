package process

import "strings"

// jvmOptions gives any JVM in the command a temporary folder of its own. Kafka
// Streams keeps its state there by default, which would otherwise be shared with
// other scenarios and with the user's own runs. Options in env come later, and win.
func jvmOptions(env []string, state string) string {
	const variable = "JAVA_TOOL_OPTIONS="
	var theirs string
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, variable); ok {
			theirs = " " + value
		}
	}
	return variable + `"-Djava.io.tmpdir=` + state + `"` + theirs
}
