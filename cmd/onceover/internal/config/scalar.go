package config

import (
	"fmt"
	"net"
	"strconv"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/properties"
)

// scalar reads one value. Text stays as it was written, so 1.10 and "no" survive in a command.
func scalar(node *yaml.Node, key string, into any) error {
	if node.Kind != yaml.ScalarNode {
		return at(node, `%s needs a single value here: put text that begins with { or [ in quotes, as in "{bootstrap}"`, key)
	}
	if isNull(node) {
		return at(node, "%s has no value: give one (in quotes, if it is empty, null or begins with #), or leave it out", key)
	}
	var err error
	want := ""
	switch into := into.(type) {
	case *string:
		*into, err = node.Value, checkText(key, node.Value)
	case *properties.Guarantee:
		*into, err = properties.ParseGuarantee(node.Value)
	case *bool:
		if node.Decode(into) != nil {
			want = "true or false"
		}
	case *time.Duration:
		if *into, err = time.ParseDuration(node.Value); err != nil || *into <= 0 {
			want = "a time above zero with its unit, as in 40s or 2m"
		}
	case *int:
		if *into, err = strconv.Atoi(node.Value); err != nil || *into <= 0 {
			want = "a whole number above zero"
		}
	case *uint64:
		if *into, err = strconv.ParseUint(node.Value, 10, 64); err != nil || *into == 0 {
			want = "a whole number above zero"
		}
	}
	switch {
	case want != "":
		return at(node, "%s is %q: give %s", key, node.Value, want)
	case err != nil:
		return at(node, "%w", err)
	}
	return nil
}

// checkText finds a mistake while its line is still known.
func checkText(key, value string) (err error) {
	switch key {
	case "faults":
		_, err = faults.NewMenu([]string{value})
	case "key-separator":
		if value == `\t` {
			err = fmt.Errorf(`key-separator is a backslash and a t: for a tab, write "%s" in double quotes`, value)
		}
	case "fixed-address":
		_, port, _ := net.SplitHostPort(value) // an error leaves no port
		if number, bad := strconv.ParseUint(port, 10, 16); bad != nil || number == 0 {
			err = fmt.Errorf("fixed-address is %q: give a host and a port, as in localhost:9092", value)
		}
	}
	return err
}
