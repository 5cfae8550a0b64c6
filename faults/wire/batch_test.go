package wire_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/faults/wire"
	"github.com/onceover-dev/onceover/properties/history"
)

func TestRecordsRoundTrip(t *testing.T) {
	field := rapid.OneOf(rapid.Just[[]byte](nil), rapid.Just([]byte{}), rapid.SliceOfN(rapid.Byte(), 1, 200))
	rapid.Check(t, func(t *rapid.T) {
		records := make([]history.Record, rapid.IntRange(1, 5).Draw(t, "records"))
		for i := range records {
			records[i] = history.Record{
				Topic: "t", Partition: 3, Offset: int64(i), Key: field.Draw(t, "key"), Value: field.Draw(t, "value"),
				Time: time.UnixMilli(rapid.Int64Range(0, 4e12).Draw(t, "time")),
			}
			for range rapid.IntRange(0, 2).Draw(t, "headers") {
				records[i].Headers = append(records[i].Headers, history.Header{Key: rapid.String().Draw(t, "name"), Value: field.Draw(t, "header")})
			}
		}
		producer := rapid.SampledFrom([]wire.Producer{wire.NoProducer, {ID: 7, Epoch: 2}}).Draw(t, "producer")
		from := rapid.IntRange(0, len(records)-1).Draw(t, "from")
		fetched := &kmsg.FetchResponseTopicPartition{Partition: 3, RecordBatches: wire.EncodeBatch(records, producer, 0)}
		got, next, err := wire.DecodeRecords("t", fetched, int64(from), kgo.DefaultDecompressor())
		if err != nil || next != int64(len(records)) || !reflect.DeepEqual(got, records[from:]) {
			t.Fatalf("got %+v, next %d, %v\nwant %+v", got, next, err, records[from:])
		}
	})
}

func batchBy(producer int64) []byte {
	return wire.EncodeBatch([]history.Record{{Value: []byte("v"), Time: time.UnixMilli(1)}}, wire.Producer{ID: producer}, 0)
}

func TestAbortedRecordsAreSkipped(t *testing.T) {
	fetched := &kmsg.FetchResponseTopicPartition{
		RecordBatches: batchBy(7), AbortedTransactions: []kmsg.FetchResponseTopicPartitionAbortedTransaction{{ProducerID: 7}},
	}
	if got, next, err := wire.DecodeRecords("t", fetched, 0, kgo.DefaultDecompressor()); len(got) != 0 || next != 1 || err != nil {
		t.Errorf("got %+v, next %d, %v", got, next, err)
	}
}

func TestBatchesStopsAtOneCutShort(t *testing.T) {
	raw := slices.Concat(batchBy(1), batchBy(2), batchBy(3))
	for size := range len(raw) + 1 {
		var producers []int64
		for batch := range wire.Batches(raw[:size]) {
			producers = append(producers, batch.ProducerID)
		}
		if want := []int64{1, 2, 3}[:3*size/len(raw)]; !slices.Equal(producers, want) {
			t.Errorf("%d bytes: got %v, want %v", size, producers, want)
		}
	}
}

func FuzzBatches(f *testing.F) {
	f.Add(slices.Concat(batchBy(1), batchBy(2)))
	f.Fuzz(func(t *testing.T, raw []byte) {
		const leastHeader = 17
		left := len(raw)
		frugally(t, raw, func() {
			for batch := range wire.Batches(raw) {
				if left -= leastHeader + len(batch.Records); left < 0 {
					t.Fatal("the batches are longer than the input")
				}
			}
			if records, _, _ := wire.DecodeRecords("t", &kmsg.FetchResponseTopicPartition{RecordBatches: raw}, 0, wire.NewDecompressor()); len(records) > 0 && left == len(raw) {
				t.Fatal("there are records, and no batch")
			}
		})
	})
}
