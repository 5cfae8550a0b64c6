package schema

import (
	"regexp/syntax"
	"slices"
)

// matching draws a string for a pattern, and aims at the lengths. rapid's own
// generator would fill "." and "[^x]" with control characters.
func (d *drawer) matching(pattern string, least, most int) (string, error) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return "", err
	}
	var out []rune
	for repeats, try := 3+d.IntN(4), 0; try < 4*tries; try++ {
		out = d.spell(out[:0], tree, repeats)
		switch {
		case len(out) > d.room:
			return "", errTooLarge
		case len(out) < least:
			repeats += 1 + d.IntN(least-len(out))
		case len(out) > most:
			repeats = max(0, repeats-1-d.IntN(len(out)-most))
		default:
			d.room -= len(out) - min(least, len(out))
			return string(out), nil
		}
	}
	// Padding suits a pattern that is not anchored at its end.
	for len(out) < least {
		out = append(out, d.character([]rune{'a', 'z'}))
	}
	return string(out), nil
}

// spell appends a match, in which each repetition runs about repeats times.
func (d *drawer) spell(out []rune, node *syntax.Regexp, repeats int) []rune {
	times := 0
	switch node.Op {
	case syntax.OpLiteral:
		return append(out, node.Rune...)
	case syntax.OpCharClass:
		return append(out, d.character(node.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return append(out, d.character([]rune{'a', 'z'}))
	case syntax.OpAlternate:
		return d.spell(out, pick(d, node.Sub), repeats)
	case syntax.OpConcat, syntax.OpCapture:
		times = 1
	case syntax.OpQuest:
		times = d.IntN(2)
	case syntax.OpStar:
		times = repeats - d.IntN(2)
	case syntax.OpPlus:
		times = max(1, repeats-d.IntN(2))
	case syntax.OpRepeat:
		if times = max(node.Min, repeats-d.IntN(2)); node.Max >= 0 {
			times = min(times, node.Max)
		}
	}
	for range times {
		before := len(out)
		for _, sub := range node.Sub {
			out = d.spell(out, sub, repeats)
		}
		if len(out) == before && node.Op != syntax.OpRepeat || len(out) > d.room {
			break
		}
	}
	return out
}

// character picks from pairs of bounds: a letter or a digit if it can, or else something printable.
func (d *drawer) character(class []rune) rune {
	if len(class) == 0 {
		return '?' // nothing matches, as the validator will say
	}
	for _, liked := range [][]rune{{'0', '9', 'A', 'Z', 'a', 'z'}, {' ', '~'}} {
		var choices []rune
		for want := range slices.Chunk(liked, 2) {
			for have := range slices.Chunk(class, 2) {
				for r := max(want[0], have[0]); r <= min(want[1], have[1]); r++ {
					choices = append(choices, r)
				}
			}
		}
		if len(choices) > 0 {
			return pick(d, choices)
		}
	}
	return class[0] + d.Int32N(class[1]-class[0]+1)
}
