package schema

import (
	"encoding/json"
	"fmt"
	"math/big"
)

// number draws a whole count of steps, in exact arithmetic, so that 0.07 is a multiple of 0.01.
func (d *drawer) number(all parts, whole bool) (any, error) {
	var step *big.Rat
	if whole {
		step = big.NewRat(1, 1)
	}
	for _, s := range all {
		if s.MultipleOf != nil {
			step = commonMultiple(step, s.MultipleOf)
		}
	}
	free := step == nil
	if free {
		step = big.NewRat(1, 100)
	}
	low, high := all.steps(step)
	for digits := 0; free && low.Cmp(high) > 0 && digits < 30; digits++ {
		step.Quo(step, big.NewRat(10, 1))
		low, high = all.steps(step)
	}
	if low.Cmp(high) > 0 {
		return nil, fmt.Errorf("%s: no number is within its bounds", place(all[0]))
	}
	count := big.NewInt(d.Int64N(new(big.Int).Sub(high, low).Int64() + 1))
	value := new(big.Rat).SetInt(count.Add(count, low))
	digits, _ := value.Mul(value, step).FloatPrec()
	return json.Number(value.FloatString(digits)), nil
}

// steps gives the counts of step to draw from: within the bounds, and near zero, above it if possible.
func (all parts) steps(step *big.Rat) (low, high *big.Int) {
	for _, s := range all {
		low = tighter(tighter(low, s.Minimum, step, 1, false), s.ExclusiveMinimum, step, 1, true)
		high = tighter(tighter(high, s.Maximum, step, -1, false), s.ExclusiveMaximum, step, -1, true)
	}
	perThousand, _ := new(big.Rat).Quo(big.NewRat(1000, 1), step).Float64()
	span := big.NewInt(int64(min(max(perThousand, 100), 1e9)))
	if high != nil && high.Sign() <= 0 {
		if floor := new(big.Int).Sub(high, span); low == nil || low.Cmp(floor) < 0 {
			low = floor
		}
		return low, high
	}
	if low == nil || low.Sign() < 0 {
		low = new(big.Int)
	}
	if ceiling := new(big.Int).Add(low, span); high == nil || high.Cmp(ceiling) > 0 {
		high = ceiling
	}
	return low, high
}

// tighter narrows a count by a bound. Inward is 1 for a lower bound and -1 for an upper one.
func tighter(count *big.Int, bound, step *big.Rat, inward int, exclusive bool) *big.Int {
	if bound == nil {
		return count
	}
	exact := new(big.Rat).Quo(bound, step)
	limit := new(big.Int).Div(exact.Num(), exact.Denom()) // rounds down
	if exact.IsInt() && exclusive || !exact.IsInt() && inward > 0 {
		limit.Add(limit, big.NewInt(int64(inward)))
	}
	if count == nil || limit.Cmp(count) == inward {
		return limit
	}
	return count
}

func commonMultiple(a, b *big.Rat) *big.Rat {
	if a == nil {
		return b
	}
	return new(big.Rat).Mul(a, new(big.Rat).SetInt(new(big.Rat).Quo(a, b).Denom()))
}
