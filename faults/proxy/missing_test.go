package proxy

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestTheWaitForATopicBeginsWhenItIsFirstAskedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Config{})
		for _, want := range []time.Duration{0, time.Minute} {
			time.Sleep(time.Minute)
			p.learnTopics(&kmsg.MetadataResponse{Topics: []kmsg.MetadataResponseTopic{{Topic: new("absent"), ErrorCode: kerr.UnknownTopicOrPartition.Code}}})
			if got := p.Quiet(); got != want || !p.Seen().Missing["absent"] {
				t.Errorf("quiet for %v, want %v; missing %v", got, want, p.Seen().Missing)
			}
		}
	})
}
