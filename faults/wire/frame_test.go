package wire_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
)

func framed(body []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
}

// exchange sends a request to a broker that answers with the given bytes.
func exchange(request *wire.Request, reply []byte) (*wire.Response, error) {
	client, server := wire.Pipe(nil)
	if _, err := server.Write(reply); err != nil {
		return nil, err
	}
	return wire.NewConn(client).RoundTrip(request)
}

func everyVersion(key int16) (requests []kmsg.Request) {
	for version := range kmsg.RequestForKey(key).MaxVersion() + 1 {
		requests = append(requests, kmsg.RequestForKey(key))
		requests[version].SetVersion(version)
	}
	return requests
}

func TestEveryAPIRoundTrips(t *testing.T) {
	for key := range int16(kmsg.MaxKey + 1) {
		// ControlledShutdown is between brokers, and once had a header of its own.
		if kmsg.RequestForKey(key) == nil || key == int16(kmsg.ControlledShutdown) {
			continue
		}
		for _, msg := range everyVersion(key) {
			if produce, ok := msg.(*kmsg.ProduceRequest); ok {
				produce.Acks = -1
			}
			frame := kmsg.NewRequestFormatter(kmsg.FormatterClientID("app")).AppendRequest(nil, msg, 77)
			request, err := wire.ReadRequest(iotest.OneByteReader(bytes.NewReader(frame)))
			if err != nil || request.Msg == nil || !bytes.Equal(request.Frame, frame) || !bytes.Equal(request.Msg.AppendTo(nil), msg.AppendTo(nil)) {
				t.Fatalf("%T v%d: read %+v, %v", msg, msg.GetVersion(), request, err)
			}
			reply := msg.ResponseKind()
			answer := request.Replace(msg).Answer(reply).Frame
			response, err := exchange(request, answer)
			if err != nil || response.Msg() == nil || !bytes.Equal(response.Msg().AppendTo(nil), reply.AppendTo(nil)) {
				t.Fatalf("%T v%d: read %+v, %v", reply, msg.GetVersion(), response, err)
			}
			header := []byte{0, 0, 0, 77}
			if msg.IsFlexible() && key != int16(kmsg.ApiVersions) {
				header = append(header, 0)
			}
			if !bytes.Equal(answer, framed(reply.AppendTo(header))) {
				t.Errorf("%T v%d: framed as %x", reply, msg.GetVersion(), answer)
			}
		}
	}
}

func TestWhatCannotBeReadPassesUntouched(t *testing.T) {
	const rest = "\x00\x00\x00\x07\xff\xff\x7f"
	for name, body := range map[string]string{
		"unknown API": "\x7f\x00\x00\x00" + rest, "newer version": "\x00\x03\x7f\x00" + rest, "short body": "\x00\x03\x00\x01" + rest,
	} {
		frame, reply := framed([]byte(body)), framed([]byte("\x00\x00\x00\x07anything"))
		request, err := wire.ReadRequest(bytes.NewReader(frame))
		if err != nil || request.Msg != nil || !bytes.Equal(request.Frame, frame) {
			t.Fatalf("%s: read %+v, %v", name, request, err)
		}
		if response, err := exchange(request, reply); err != nil || response.Msg() != nil || !bytes.Equal(response.Frame, reply) {
			t.Errorf("%s: answered %+v, %v", name, response, err)
		}
	}
}

func TestLargeFramesArriveWholeAndApart(t *testing.T) {
	frame := framed(append([]byte("\x7f\x00\x00\x00\x00\x00\x00\x07\xff\xff"), bytes.Repeat([]byte("abc"), 1<<20)...))
	stream := bytes.NewReader(bytes.Repeat(frame, 2))
	for range 2 {
		if request, err := wire.ReadRequest(stream); err != nil || !bytes.Equal(request.Frame, frame) {
			t.Fatalf("the frame changed: %v", err)
		}
	}
}

func TestBadFrames(t *testing.T) {
	for input, want := range map[string]string{
		"":                             io.EOF.Error(),
		"\x00\x00":                     io.ErrUnexpectedEOF.Error(),
		"\x00\x00\x00\x09":             io.ErrUnexpectedEOF.Error(),
		"\x06\x40\x00\x00abc":          io.ErrUnexpectedEOF.Error(),
		"\x06\x40\x00\x01":             "past the limit",
		"\xff\xff\xff\xff":             "past the limit",
		"\x00\x00\x00\x03abc":          "not Kafka's protocol",
		"GET / HTTP/1.1\r\n":           "not Kafka's protocol",
		"\x00\x00\x00\x05\x00\x03abc":  "ends inside its header",
		"\x16\x03\x01\x02\x00\x01\x00": wire.ErrTLS.Error(),
	} {
		_, err := wire.ReadRequest(strings.NewReader(input))
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, io.EOF) != (input == "") {
			t.Errorf("%q: got %v, want %q", input, err, want)
		}
	}
}

func TestAWriteWithoutAcksGetsNoReply(t *testing.T) {
	if response, err := exchange(wire.NewRequest(&kmsg.ProduceRequest{Version: 9}), nil); response != nil || err != nil {
		t.Errorf("got %+v, %v", response, err)
	}
}

func TestRefusalsCarryTheirCode(t *testing.T) {
	for _, request := range []kmsg.Request{
		&kmsg.ProduceRequest{Acks: -1, Topics: []kmsg.ProduceRequestTopic{{Partitions: make([]kmsg.ProduceRequestTopicPartition, 1)}}},
		&kmsg.OffsetCommitRequest{Topics: []kmsg.OffsetCommitRequestTopic{{Partitions: make([]kmsg.OffsetCommitRequestTopicPartition, 1)}}},
		&kmsg.TxnOffsetCommitRequest{Topics: []kmsg.TxnOffsetCommitRequestTopic{{Partitions: make([]kmsg.TxnOffsetCommitRequestTopicPartition, 1)}}},
		&kmsg.ListOffsetsRequest{Topics: []kmsg.ListOffsetsRequestTopic{{Partitions: make([]kmsg.ListOffsetsRequestTopicPartition, 1)}}},
		&kmsg.OffsetFetchRequest{
			Topics: []kmsg.OffsetFetchRequestTopic{{Partitions: []int32{0}}}, Groups: make([]kmsg.OffsetFetchRequestGroup, 1),
		},
		&kmsg.AddPartitionsToTxnRequest{Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Partitions: []int32{0}}}},
		&kmsg.FindCoordinatorRequest{CoordinatorKeys: []string{"g"}},
		new(kmsg.EndTxnRequest), new(kmsg.InitProducerIDRequest), new(kmsg.AddOffsetsToTxnRequest), new(kmsg.JoinGroupRequest),
		new(kmsg.SyncGroupRequest), new(kmsg.HeartbeatRequest), new(kmsg.ConsumerGroupHeartbeatRequest), new(kmsg.LeaveGroupRequest),
	} {
		for version := range request.MaxVersion() + 1 {
			request.SetVersion(version)
			sent := wire.NewRequest(request)
			response, err := exchange(sent, sent.Answer(wire.Refuse(request, 15)).Frame)
			if code := wire.ErrorCode(response.Msg()); code != 15 {
				t.Errorf("%T v%d: got code %d, %v", request, version, code, err)
			}
		}
	}
}

// frugally fails if reading the input takes memory out of all proportion to it.
func frugally(t *testing.T, input []byte, read func()) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	read()
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 4<<20+2048*uint64(len(input)) {
		t.Errorf("%d bytes of input took %d bytes", len(input), used)
	}
}

var fuzzedKeys = []kmsg.Key{kmsg.Produce, kmsg.Fetch, kmsg.Metadata, kmsg.OffsetFetch, kmsg.JoinGroup, kmsg.ApiVersions}

func FuzzReadRequest(f *testing.F) {
	f.Add(binary.BigEndian.AppendUint32(nil, wire.MaxFrame))
	for _, key := range fuzzedKeys {
		for _, msg := range everyVersion(int16(key)) {
			f.Add(wire.NewRequest(msg).Frame)
		}
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		frugally(t, input, func() {
			request, err := wire.ReadRequest(bytes.NewReader(input))
			if err == nil && !bytes.HasPrefix(input, request.Frame) {
				t.Errorf("the frame became %x", request.Frame)
			}
			if err == nil && request.Msg != nil {
				if code := wire.ErrorCode(wire.Refuse(request.Msg, 15)); code != 0 && code != 15 {
					t.Errorf("%T is refused with %d", request.Msg, code)
				}
			}
		})
	})
}

func FuzzResponseMsg(f *testing.F) {
	var requests []*wire.Request
	for _, key := range fuzzedKeys {
		for _, msg := range everyVersion(int16(key)) {
			if produce, ok := msg.(*kmsg.ProduceRequest); ok {
				produce.Acks = -1
			}
			request := wire.NewRequest(msg)
			f.Add(uint(len(requests)), request.Answer(msg.ResponseKind()).Frame[4:])
			requests = append(requests, request)
		}
	}
	f.Fuzz(func(t *testing.T, which uint, body []byte) {
		request := requests[which%uint(len(requests))]
		frugally(t, body, func() {
			response, _ := exchange(request, framed(body))
			if reply := response.Msg(); reply != nil && reply.Key() != request.Msg.Key() {
				t.Errorf("%T answers %T with code %d", reply, request.Msg, wire.ErrorCode(reply))
			}
		})
	})
}
