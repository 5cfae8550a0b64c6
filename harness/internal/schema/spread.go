package schema

import (
	"fmt"
	"slices"
)

// maxSpread bounds the schemas that one value is held against. The validator
// follows every path to each, so a few that share references make billions.
const maxSpread = 10_000

var errSpread = fmt.Errorf("a value that is held against more than the limit of %d schemas %w", maxSpread, errUnsupported)

// spread adds to count the paths from all that stay on one value, and stops past maxSpread.
func (all parts) spread(count int, path parts) int {
	for _, s := range all {
		if s != nil && count <= maxSpread && !slices.Contains(path, s) {
			count++
			for _, next := range []parts{{s.Ref, s.Not, s.If, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf} {
				count = next.spread(count, append(path, s))
			}
		}
	}
	return count
}
