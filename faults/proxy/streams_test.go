package proxy

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func FuzzHasTaskState(f *testing.F) {
	f.Add([]byte(nil), []byte(nil), uint8(0))
	f.Add([]byte{0, 1, 0xff}, []byte("localhost:8080"), uint8(3))
	f.Fuzz(func(t *testing.T, garbage, endpoint []byte, tasks uint8) {
		hasTaskState(garbage)
		hasTaskState((&kmsg.ConsumerMemberMetadata{UserData: garbage}).AppendTo(nil))

		const version, taskBytes = 11, 16
		info := kbin.AppendUuid(kbin.AppendInt32(kbin.AppendInt32(nil, version), version), [16]byte{1})
		info = append(kbin.AppendArrayLen(kbin.AppendBytes(info, endpoint), int(tasks)), make([]byte, taskBytes*int(tasks))...)
		if got := hasTaskState((&kmsg.ConsumerMemberMetadata{UserData: info}).AppendTo(nil)); got != (tasks > 0) {
			t.Errorf("%d tasks: got %v", tasks, got)
		}
	})
}
