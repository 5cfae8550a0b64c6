package wire

import (
	"errors"
	"fmt"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// maxBatch bounds a batch once it is decompressed. Kafka bounds only what is on the wire.
const maxBatch = MaxFrame

// harmless is too few bytes to reach maxBatch even in zstd, which packs 128 KiB into 4.
const harmless = maxBatch >> 15

var errBatchTooLarge = fmt.Errorf("a batch decompresses past the limit of %d MiB", maxBatch>>20)

// NewDecompressor serves one run, since it keeps channels that cannot leave a virtual clock.
func NewDecompressor() kgo.Decompressor {
	return decompressor{kgo.DefaultDecompressor(), sync.OnceValue(func() kgo.Decompressor {
		// Only a client can build one with a bound. It makes no request, so it never dials.
		client, _ := kgo.NewClient(kgo.MaxDecompressBatchBytes(maxBatch), kgo.SeedBrokers("127.0.0.1:1"), kgo.DisableClientMetrics()) // the options are valid
		defer client.Close()
		return client.OptValue(kgo.WithDecompressor).(kgo.Decompressor)
	})}
}

// A decompressor spares most runs the cost of building the bounded one.
type decompressor struct {
	unbounded kgo.Decompressor
	bounded   func() kgo.Decompressor
}

func (d decompressor) Decompress(src []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if len(src) <= harmless {
		return d.unbounded.Decompress(src, codec)
	}
	plain, err := d.bounded().Decompress(src, codec)
	if errors.Is(err, kgo.ErrMaxDecompress) {
		return nil, errBatchTooLarge
	}
	return plain, err
}
