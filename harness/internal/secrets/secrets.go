// Package secrets keeps credentials out of what is saved and shown.
package secrets

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	names = `(?:passw(?:or)?d|passphrase|_pwd|secret|token|credential|jaas|authorization|(?:api|access|private)[_.-]?key)[\w.-]*`
	// shortest keeps values such as "1" and "true" from being hidden everywhere.
	shortest = 5
	hidden   = "[hidden]"
)

var (
	secretName = regexp.MustCompile(`(?i)^[\w.-]*` + names + `$`)
	// marked finds a secret by what stands around it. Its first group is the secret.
	marked = []*regexp.Regexp{
		regexp.MustCompile(`(?i)` + names + `["']?\s*[=:]\s*["']?(?:bearer |basic )?([^\s"',;&]+)`),
		regexp.MustCompile(`://[^/\s:@]*:([^\s/]+)@`),
		regexp.MustCompile(`\w:([^\s/:]+)@tcp\(`),
	}
)

// Named reports whether a variable, a flag or a field is named like a secret.
func Named(name string) bool { return secretName.MatchString(name) }

// Known is the values of secrets, the longest first.
type Known []string

// In finds the secrets in a command's environment and arguments.
func In(env, args []string) (known Known) {
	for _, entry := range slices.Concat(env, args) {
		if name, value, _ := strings.Cut(entry, "="); Named(name) {
			known = append(known, strings.Split(value, "\n")...)
		}
		for _, pattern := range marked {
			for _, match := range pattern.FindAllStringSubmatch(entry, -1) {
				unescaped, _ := url.PathUnescape(match[1]) // empty if it is not escaped
				known = append(known, match[1], unescaped)
			}
		}
	}
	for i := 1; i < len(args); i++ {
		if strings.HasPrefix(args[i-1], "-") && Named(args[i-1]) {
			known = append(known, args[i])
		}
	}
	slices.SortStableFunc(known, func(a, b string) int { return len(b) - len(a) })
	return slices.DeleteFunc(slices.Compact(known), func(secret string) bool { return secret == "" })
}

// Hide takes the known secrets out of a message, and any others that it marks as such.
func (k Known) Hide(text string) string {
	text = k.replace(text)
	for _, pattern := range marked {
		text = pattern.ReplaceAllStringFunc(text, func(match string) string {
			at := pattern.FindStringSubmatchIndex(match)
			return match[:at[2]] + hidden + match[at[3]:]
		})
	}
	return text
}

func (k Known) replace(text string) string {
	for _, secret := range k {
		if len(secret) >= shortest && !strings.EqualFold(secret, "false") {
			text = strings.ReplaceAll(text, secret, hidden)
		}
	}
	return text
}
