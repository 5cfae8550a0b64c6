package wire

import (
	"errors"
	"fmt"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// maxBatch bounds a batch once it is decompressed. Kafka bounds only what is on the wire.
const maxBatch = MaxFrame

var errBatchTooLarge = fmt.Errorf("a batch decompresses past the limit of %d MiB", maxBatch>>20)

// NewDecompressor serves one run, since it keeps channels that cannot leave a virtual clock.
func NewDecompressor() kgo.Decompressor {
	return lazyDecompressor(sync.OnceValue(func() kgo.Decompressor {
		// Only a client can build one with a bound. It makes no request, so it never dials.
		client, _ := kgo.NewClient(kgo.MaxDecompressBatchBytes(maxBatch), kgo.SeedBrokers("127.0.0.1:1"), kgo.DisableClientMetrics()) // the options are valid
		defer client.Close()
		return client.OptValue(kgo.WithDecompressor).(kgo.Decompressor)
	}))
}

type lazyDecompressor func() kgo.Decompressor

func (bounded lazyDecompressor) Decompress(src []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	plain, err := bounded().Decompress(src, codec)
	if errors.Is(err, kgo.ErrMaxDecompress) {
		return nil, errBatchTooLarge
	}
	return plain, err
}
