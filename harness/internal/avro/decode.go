package avro

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/twmb/avro"
)

// decode gives plain JSON, or bare text for a string. It reports false unless
// the payload is exactly one value of the schema.
func decode(codec *avro.Schema, payload []byte) ([]byte, bool) {
	var native any
	if rest, err := codec.Decode(payload, &native); err != nil || len(rest) > 0 {
		return nil, false
	}
	if text, ok := native.(string); ok {
		return append([]byte{}, text...), true
	}
	return marshal(readable(native))
}

func marshal(value any) ([]byte, bool) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(encoded.Bytes()), err == nil
}

// readable replaces what JSON lacks. Decimals become numbers, so that totals can be compared.
func readable(native any) any {
	switch value := native.(type) {
	case map[string]any:
		for name := range value {
			value[name] = readable(value[name])
		}
	case []any:
		for i := range value {
			value[i] = readable(value[i])
		}
	case *big.Rat:
		digits, _ := value.FloatPrec()
		return json.Number(value.FloatString(digits))
	case []byte:
		runes := make([]rune, len(value))
		for i, b := range value {
			runes[i] = rune(b)
		}
		return string(runes)
	case [16]byte:
		return fmt.Sprintf("%x-%x-%x-%x-%x", value[:4], value[4:6], value[6:8], value[8:10], value[10:])
	case time.Time:
		return value.Format(time.RFC3339Nano) // its own encoding refuses years past 9999
	case time.Duration:
		return value.String()
	case float32:
		return finite(native, float64(value))
	case float64:
		return finite(native, value)
	}
	return native
}

func finite(native any, number float64) any {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return fmt.Sprint(number)
	}
	return native
}
