package harness

import (
	"fmt"
	"strconv"
	"strings"
)

const maxShards = 10_000

// A Shard is one of several runs that split the work. Index counts from 1.
type Shard struct{ Index, Of int }

// ParseShard reads a shard that is written as in "2/8".
func ParseShard(text string) (shard Shard, err error) {
	index, of, _ := strings.Cut(text, "/")
	if shard.Index, err = strconv.Atoi(strings.TrimSpace(index)); err == nil {
		shard.Of, err = strconv.Atoi(strings.TrimSpace(of))
	}
	if err != nil {
		return Shard{}, fmt.Errorf("%q is not a shard: write it as in 2/8", text)
	}
	return shard, shard.check()
}

func (s Shard) check() error {
	if s.Index < 1 || s.Index > s.Of || s.Of > maxShards {
		return fmt.Errorf("there is no shard %d/%d: shards count from 1 to their number, which is at most %d", s.Index, s.Of, maxShards)
	}
	return nil
}

// takes reports whether a turn falls to this shard.
func (s Shard) takes(turn int) bool { return turn%s.Of == s.Index-1 }
