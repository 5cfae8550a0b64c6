package harness

import (
	"maps"
	"strings"
)

// withNames returns the command with the names of its topics and its group
// filled in. Each scenario has these names to itself, on any cluster.
func (c Command) withNames(spec Spec) *Command {
	env := map[string]string{}
	var pairs []string
	for name, value := range map[string]string{"in": strings.Join(spec.Input.Topics(), ","), "out": strings.Join(spec.outputTopics(), ","), "group": "onceover"} {
		env["ONCEOVER_"+strings.ToUpper(name)] = value
		// A shell's ${in} is its own.
		pairs = append(pairs, "${"+name+"}", "${"+name+"}", "{"+name+"}", value)
	}
	fill := strings.NewReplacer(pairs...)
	maps.Copy(env, c.Env)
	for name, value := range env {
		env[name] = fill.Replace(value)
	}
	args := make([]string, len(c.Args))
	for i, arg := range c.Args {
		args[i] = fill.Replace(arg)
	}
	c.Args, c.Env = args, env
	return &c
}
