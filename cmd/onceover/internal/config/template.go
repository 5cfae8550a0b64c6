package config

import _ "embed" // for the template

//go:embed template.yaml
var template string

// Template is a commented file to start from, which shows every key.
func Template() []byte { return []byte(template) }
