package harness

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/onceover-dev/onceover/properties"
)

const (
	defaultPartitions = 2
	// commandPartitions is one for each broker. kafkajs sleeps for seconds on a
	// broker that leads none of its partitions, and cannot stop meanwhile.
	commandPartitions   = 3
	defaultStartTimeout = 30 * time.Second
	maxPartitions       = 1024
	maxInstances        = 32
	maxWorkers          = 1024
)

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

func checkTopicName(role, name string) error {
	if !topicName.MatchString(name) || name == "." || name == ".." {
		return fmt.Errorf("%s %q is not a topic name: Kafka allows 1 to 249 letters, digits, '.', '_' and '-'", role, name)
	}
	return nil
}

func checkRange(name string, value, most int) error {
	if value < 0 || value > most {
		return fmt.Errorf("%s is %d: give 1 to %d, or leave it out", name, value, most)
	}
	return nil
}

// completed checks a spec and fills in its defaults.
func (s Spec) completed() (Spec, error) {
	s.Outputs = slices.Clone(s.Outputs)
	if s.Output != "" {
		s.Outputs = slices.Insert(s.Outputs, 0, Output{Name: s.Output})
	}
	switch {
	case s.Run == nil && s.Command == nil:
		return s, errors.New("the spec has no Run: set it to a function that runs the processor with env.KgoOpts() or env.Dial, or set Command")
	case s.Run != nil && s.Command != nil:
		return s, errors.New("the spec has both Run and Command: keep one")
	case s.Input.err != nil:
		return s, s.Input.err
	case len(s.Input.sources) == 0 && !s.Input.none:
		return s, errors.New("the spec has no Input: set it with harness.JSON, harness.File or harness.Records, or to harness.NoInput() for a producer alone")
	case len(s.Outputs) == 0:
		return s, errors.New("the spec has no Output: set it to the topic that the processor writes")
	case s.Budget < 0 || s.StartTimeout < 0:
		return s, errors.New("the budget and the start timeout cannot be negative")
	}
	if err := cmp.Or(
		checkRange("the number of partitions", s.Partitions, maxPartitions), checkRange("the number of instances", s.Instances, maxInstances),
		checkRange("the number of workers", s.Workers, maxWorkers), checkRange("the number of scenarios", s.Scenarios, 1<<30),
	); err != nil {
		return s, err
	}
	if s.Command != nil {
		s.Partitions = cmp.Or(s.Partitions, commandPartitions)
	}
	s.Name, s.Partitions = cmp.Or(s.Name, "processor"), cmp.Or(s.Partitions, defaultPartitions)
	s.StartTimeout = cmp.Or(s.StartTimeout, defaultStartTimeout)
	for i := range s.Outputs {
		if err := s.completeOutput(i); err != nil {
			return s, err
		}
	}
	s.Guarantee = cmp.Or(s.Guarantee, s.Outputs[0].Guarantee)
	var err error
	if s.Guarantee, err = properties.ParseGuarantee(string(s.Guarantee)); err != nil {
		return s, err
	}
	if s.Command != nil {
		if err := s.Command.check(s); err != nil {
			return s, err
		}
		if s.Command.FixedAddress != "" {
			s.Instances, s.Workers = 1, 1
		}
	}
	err = cmp.Or(s.checkTopics(), s.completeOutside())
	return s, err
}

func (s Spec) completeOutput(i int) (err error) {
	o := &s.Outputs[i]
	if o.Guarantee = cmp.Or(o.Guarantee, s.Guarantee); o.Guarantee == "" {
		return errors.New("the spec has no Guarantee: set it to properties.AtMostOnce, AtLeastOnce or ExactlyOnce")
	}
	if o.Guarantee, err = properties.ParseGuarantee(string(o.Guarantee)); err != nil {
		return err
	}
	switch table := o.rule().Table; {
	case slices.ContainsFunc(s.Outputs[:i], func(other Output) bool { return other.Name == o.Name }):
		return fmt.Errorf("output %q is named twice: keep one", o.Name)
	case o.isTopic() && slices.Contains(s.Input.Topics(), o.Name):
		return fmt.Errorf("%q is both an input and an output: name the topic that the processor writes", o.Name)
	case o.Model != nil && o.Fold != nil:
		return fmt.Errorf("output %q has both a Model and a Fold: keep one", o.Name)
	case o.places() > 1:
		return fmt.Errorf("output %q is more than one of an Effect, a Store, a Database and HTTP: keep one", o.Name)
	case o.modelled() && s.Input.none:
		return fmt.Errorf("output %q has a model, and a producer alone has no events for it: leave it out", o.Name)
	case table && (o.Ordered || o.Together || o.OnePerInput || o.Identity != ""):
		return fmt.Errorf("output %q is a table, which is judged by its final values: leave out ordered, together, one-per-input and identity", o.Name)
	case o.isTopic():
		return checkTopicName("the output", o.Name)
	case o.Name == "":
		return errors.New("an output has no Name")
	}
	return nil
}

func (s Spec) checkTopics() error {
	for _, topic := range s.Input.Topics() {
		if err := checkTopicName("the input", topic); err != nil {
			return err
		}
	}
	for i, topic := range s.Topics {
		if err := cmp.Or(checkTopicName("the topic", topic.Name), checkRange("the number of partitions of "+topic.Name, topic.Partitions, maxPartitions)); err != nil {
			return err
		}
		if slices.ContainsFunc(s.Topics[:i], func(other Topic) bool { return other.Name == topic.Name }) {
			return fmt.Errorf("topic %q is listed twice: keep one", topic.Name)
		}
		judged := slices.ContainsFunc(s.Outputs, func(o Output) bool { return o.Name == topic.Name })
		if len(topic.Preload) > 0 && (judged || slices.Contains(s.Input.Topics(), topic.Name)) {
			return fmt.Errorf("topic %q is an input or an output, so it cannot be preloaded: preload only what the processor looks things up in", topic.Name)
		}
	}
	return nil
}
