package schema

import (
	"fmt"
	"strings"
	"testing"
)

func TestSchemasThatWouldTakeForEverAreRefused(t *testing.T) {
	doubling := func(keyword string, levels int) string {
		source := `{"$ref":"#/$defs/0","$defs":{`
		for i := range levels {
			source += fmt.Sprintf(`"%d":{%q:[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[3]d"}]},`, i, keyword, i+1)
		}
		return source + fmt.Sprintf(`"%d":{"type":"integer"}}}`, levels)
	}
	for _, source := range []string{doubling("allOf", 60), doubling("oneOf", 60), `{"anyOf":[` + strings.Repeat("{},", maxFileObjects) + "{}]}"} {
		if _, err := Load(write(t, t.TempDir(), "s.json", source), recordBytes); err == nil || !strings.Contains(err.Error(), "limit of 10000") {
			t.Errorf("%.80s gave %v", source, err)
		}
	}
	if _, err := Load(write(t, t.TempDir(), "s.json", doubling("allOf", 5)), recordBytes); err != nil {
		t.Error(err)
	}
}
