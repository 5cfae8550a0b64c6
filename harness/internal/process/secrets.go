package process

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

const (
	secretNames = `(?:passw(?:or)?d|passphrase|secret|token|credential|jaas|(?:api|access|private)[_.-]?key)[\w.-]*`
	// shortestSecret keeps values such as "1" and "true" from being hidden everywhere.
	shortestSecret = 5
	hidden         = "[hidden]"
)

var (
	secretName = regexp.MustCompile(`(?i)^[\w.-]*` + secretNames + `$`)
	// secretText finds a secret by what stands before it: its name, or the user in a URL.
	secretText = regexp.MustCompile(`(?i)(` + secretNames + `["']?\s*[=:]\s*["']?|://[^/\s:@]*:)([^\s"',;@]+)`)
)

// secretsIn lists the values in a command's environment and arguments that are named like secrets.
func secretsIn(cmd *exec.Cmd) (secrets []string) {
	for _, entry := range slices.Concat(cmd.Env, cmd.Args) {
		if name, value, _ := strings.Cut(entry, "="); secretName.MatchString(name) {
			secrets = append(secrets, strings.Split(value, "\n")...)
		}
		for _, match := range secretText.FindAllStringSubmatch(entry, -1) {
			if !strings.HasPrefix(match[1], "://") || strings.Contains(entry, match[0]+"@") {
				secrets = append(secrets, match[2])
			}
		}
	}
	for i, arg := range cmd.Args[1:] {
		if flag := cmd.Args[i]; strings.HasPrefix(flag, "-") && secretName.MatchString(flag) {
			secrets = append(secrets, arg)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })
}

// Discreet reports whether the arguments can be saved without giving a secret away.
func (c Command) Discreet() bool {
	line := strings.Join(c.Args, " ")
	cmd, _ := c.build(nil)
	return len(secretsIn(&exec.Cmd{Args: c.Args})) == 0 && redact(line, secretsIn(cmd)) == line
}

func redact(text string, secrets []string) string {
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, hidden)
		}
	}
	return text
}
