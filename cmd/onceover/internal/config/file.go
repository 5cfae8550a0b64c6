// Package config reads onceover.yaml.
package config

import (
	"time"

	"github.com/onceover-dev/onceover/properties"
)

// A File describes a command and how to check it. A zero field means the default.
type File struct {
	Name    string   `yaml:"name"`
	Command []string `yaml:"command"`
	// Dir is where the command runs. [Load] makes the file's folder the default.
	Dir          string            `yaml:"dir"`
	Env          map[string]string `yaml:"env"`
	FixedAddress string            `yaml:"fixed-address"`

	Guarantee  properties.Guarantee `yaml:"guarantee"`
	Inputs     []Input              `yaml:"inputs"`
	Outputs    []Output             `yaml:"outputs"`
	Topics     []Topic              `yaml:"topics"`
	Partitions int                  `yaml:"partitions"`

	Dependencies []Dependency `yaml:"dependencies"`
	Registry     bool         `yaml:"registry"`

	Faults          []string      `yaml:"faults"`
	Instances       int           `yaml:"instances"`
	Scenarios       int           `yaml:"scenarios"`
	Budget          time.Duration `yaml:"budget"`
	Seed            uint64        `yaml:"seed"`
	Workers         int           `yaml:"workers"`
	StartTimeout    time.Duration `yaml:"start-timeout"`
	NoSkip          bool          `yaml:"no-skip"`
	OldTransactions bool          `yaml:"old-transactions"`
	Cluster         string        `yaml:"cluster"`
}

// An Input is a topic that the command reads, with Events, or a schema to draw them from.
type Input struct {
	Topic        string `yaml:"topic"`
	Events       string `yaml:"events"`
	Encoding     string `yaml:"encoding"`
	KeySeparator string `yaml:"key-separator"`
	Schema       string `yaml:"schema"`
	KeyField     string `yaml:"key-field"`
	Avro         string `yaml:"avro"`
	KeyAvro      string `yaml:"key-avro"`
}

// An Output is a Topic, the rows of a Database, or HTTP calls.
type Output struct {
	Topic       string               `yaml:"topic"`
	Guarantee   properties.Guarantee `yaml:"guarantee"`
	Table       bool                 `yaml:"table"`
	Ordered     bool                 `yaml:"ordered"`
	Together    bool                 `yaml:"together"`
	OnePerInput bool                 `yaml:"one-per-input"`
	Ignore      []string             `yaml:"ignore"`
	Identity    string               `yaml:"identity"`
	Avro        string               `yaml:"avro"`
	KeyAvro     string               `yaml:"key-avro"`

	Database string   `yaml:"database"`
	Name     string   `yaml:"name"`
	Dump     []string `yaml:"dump"`
	Key      []string `yaml:"key"`

	HTTP           string  `yaml:"http"`
	IdempotencyKey string  `yaml:"idempotency-key"`
	Replies        []Reply `yaml:"replies"`
}

// A Reply is what an HTTP output answers to some requests.
type Reply struct {
	Request string            `yaml:"request"`
	Status  int               `yaml:"status"`
	Headers map[string]string `yaml:"headers"`
	Body    string            `yaml:"body"`
	Lookup  bool              `yaml:"lookup"`
	Effect  bool              `yaml:"effect"`
}

// A Dependency is a server that the command talks to.
type Dependency struct {
	Name    string            `yaml:"name"`
	Address string            `yaml:"address"`
	Reset   []string          `yaml:"reset"`
	Env     map[string]string `yaml:"env"`
	// Dir is where its reset and its dumps run. [Load] makes the file's folder the default.
	Dir string `yaml:"dir"`
}

// A Topic is made before the command starts.
type Topic struct {
	Name         string `yaml:"name"`
	Partitions   int    `yaml:"partitions"`
	Compact      bool   `yaml:"compact"`
	Preload      string `yaml:"preload"`
	Encoding     string `yaml:"encoding"`
	KeySeparator string `yaml:"key-separator"`
	Avro         string `yaml:"avro"`
	KeyAvro      string `yaml:"key-avro"`
}
