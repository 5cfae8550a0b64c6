package wire_test

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
)

// plantAddresses fills each host and port in a message, and returns the hosts.
func plantAddresses(value reflect.Value) (hosts []reflect.Value) {
	switch value.Kind() {
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		return plantAddresses(value.Index(0))
	case reflect.Struct:
		if host := value.FieldByName("Host"); host.Kind() == reflect.String && value.FieldByName("Port").IsValid() {
			host.SetString("broker")
			hosts = append(hosts, host)
		}
		for field, held := range value.Fields() {
			if field.IsExported() {
				hosts = append(hosts, plantAddresses(held)...)
			}
		}
	}
	return hosts
}

// A client that saw a broker's own address would leave the proxy.
func TestEveryBrokersAddressIsRewritten(t *testing.T) {
	ofControllersOrClients := []string{"Vote", "BeginQuorumEpoch", "EndQuorumEpoch", "DescribeQuorum", "FetchSnapshot", "UpdateRaftVoter", "StreamsGroupHeartbeat", "StreamsGroupDescribe"}
	for key := range int16(kmsg.MaxKey + 1) {
		reply := kmsg.ResponseForKey(key)
		if reply == nil || slices.Contains(ofControllersOrClients, kmsg.NameForKey(key)) {
			continue
		}
		hosts := plantAddresses(reflect.ValueOf(reply).Elem())
		found := wire.Readdress(reply, func(_ int32, host *string, _ *int32) { *host = "proxy" })
		if found != (len(hosts) > 0) || slices.ContainsFunc(hosts, func(host reflect.Value) bool { return host.String() != "proxy" }) {
			t.Errorf("%s keeps an address", kmsg.NameForKey(key))
		}
	}
}

func TestRefusalsFitTheirVersion(t *testing.T) {
	loading := kerr.CoordinatorLoadInProgress.Code
	for version, want := range []int16{kerr.CoordinatorNotAvailable.Code, kerr.CoordinatorNotAvailable.Code, loading} {
		commit := &kmsg.TxnOffsetCommitRequest{Version: int16(version), Topics: []kmsg.TxnOffsetCommitRequestTopic{{Partitions: make([]kmsg.TxnOffsetCommitRequestTopicPartition, 1)}}}
		if got := wire.ErrorCode(wire.Refuse(commit, loading)); got != want {
			t.Errorf("TxnOffsetCommit v%d is refused with %d, want %d", version, got, want)
		}
	}
	if reply := wire.Refuse(new(kmsg.InitProducerIDRequest), loading).(*kmsg.InitProducerIDResponse); reply.ProducerID != -1 || reply.ProducerEpoch != -1 {
		t.Errorf("a refusal gives a producer: %+v", reply)
	}
}

func TestErrorsAreFoundBelowTheTop(t *testing.T) {
	for _, reply := range []kmsg.Response{
		&kmsg.LeaveGroupResponse{Members: []kmsg.LeaveGroupResponseMember{{}, {ErrorCode: 25}}},
		&kmsg.DeleteRecordsResponse{Topics: []kmsg.DeleteRecordsResponseTopic{{Partitions: []kmsg.DeleteRecordsResponseTopicPartition{{ErrorCode: 25}}}}},
	} {
		if got := wire.ErrorCode(reply); got != 25 {
			t.Errorf("%T has the code %d", reply, got)
		}
	}
}

func TestOldMessageFormatsAreBatchesOfOne(t *testing.T) {
	sized := func(message []byte) []byte {
		binary.BigEndian.PutUint32(message[8:], uint32(len(message)-12))
		return message
	}
	raw := slices.Concat(sized((&kmsg.MessageV0{Offset: 4}).AppendTo(nil)), sized((&kmsg.MessageV1{Offset: 5, Magic: 1}).AppendTo(nil)), batchBy(7))
	var got [][2]int64
	for batch := range wire.Batches(raw) {
		got = append(got, [2]int64{batch.FirstOffset, batch.ProducerID})
	}
	if want := [][2]int64{{4, -1}, {5, -1}, {0, 7}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestABatchDecompressesOnlyToTheLimit(t *testing.T) {
	codecs, zeros := wire.NewDecompressor(), make([]byte, wire.MaxFrame+1)
	for _, codec := range []kgo.CompressionCodec{kgo.GzipCompression().WithLevel(1), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		compressor, err := kgo.DefaultCompressor(codec)
		if err != nil {
			t.Fatal(err)
		}
		packed, sort := compressor.Compress(new(bytes.Buffer), zeros[:2<<20])
		if plain, err := codecs.Decompress(packed, sort); err != nil || len(plain) != 2<<20 {
			t.Errorf("codec %d: got %d bytes, %v", sort, len(plain), err)
		}
		if testing.Short() {
			continue
		}
		packed, _ = compressor.Compress(new(bytes.Buffer), zeros)
		if _, err := codecs.Decompress(packed, sort); err == nil || !strings.Contains(err.Error(), "limit of 100 MiB") {
			t.Errorf("codec %d: got %v", sort, err)
		}
	}
}
