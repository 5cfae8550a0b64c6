package harness

import (
	"iter"
	"slices"
)

func first[T any](items iter.Seq[T], n int) iter.Seq[T] {
	return func(yield func(T) bool) {
		if n <= 0 {
			return
		}
		left := n
		for item := range items {
			if left--; !yield(item) || left == 0 {
				return
			}
		}
	}
}

func concat[T any](sequences ...iter.Seq[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, sequence := range sequences {
			for item := range sequence {
				if !yield(item) {
					return
				}
			}
		}
	}
}

// mix takes from each sequence in turn.
func mix[T any](sequences ...iter.Seq[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		var pulls []func() (T, bool)
		for _, sequence := range sequences {
			next, stop := iter.Pull(sequence)
			defer stop()
			pulls = append(pulls, next)
		}
		for i := 0; len(pulls) > 0; i++ {
			i %= len(pulls)
			if item, ok := pulls[i](); !ok {
				pulls = slices.Delete(pulls, i, i+1)
			} else if !yield(item) {
				return
			}
		}
	}
}

func b2i(b bool) int {
	if b {
		return 1
	}
	return 0
}

func keep[T any](list []T, test func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !test(item) })
}

func convert[A, B any](list []A, one func(A) B) (converted []B) {
	for _, item := range list {
		converted = append(converted, one(item))
	}
	return converted
}
