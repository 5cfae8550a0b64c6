package harness

import (
	"fmt"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/harness/internal/schema"
)

// Schema draws a topic's events from a JSON Schema file, as JSON values with
// null keys. Each is valid, and as plain as the schema allows.
func Schema(topic, path string) Input {
	values, err := schema.Load(path, maxRecordBytes)
	if err != nil {
		return Input{err: fmt.Errorf("the schema for %s: %w", topic, err)}
	}
	return Records(topic, rapid.Map(values, func(value []byte) Record { return Record{Value: value} }))
}
