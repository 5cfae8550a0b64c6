package properties

import "math/bits"

// An account is what is owed of one mark. An empty slot has the round 0.
type account struct {
	mark Mark
	owed int32
	// since is the round that first expected it.
	since uint32
}

// accounts is a hash table that changes an entry where it finds it, and grows in one
// pass through memory. On millions of marks a map takes several times as long.
type accounts struct {
	slots []account
	used  int
	// touched only keeps warm from being optimized away.
	touched uint32
}

func (a *accounts) home(mark Mark) uint64 {
	i, _ := bits.Mul64(uint64(mark), uint64(len(a.slots)))
	return i
}

// warmMarks is how many slots are worth fetching ahead.
const warmMarks = 64

// warm has the CPU wait for the memory of many slots at once, not for one after another.
func (a *accounts) warm(marks []Mark) {
	touched := a.touched
	for _, mark := range marks {
		touched += a.slots[a.home(mark)].since
	}
	a.touched = touched
}

// slot returns a mark's account, or the empty slot where it belongs.
func (a *accounts) slot(mark Mark) *account {
	i := a.home(mark)
	for a.slots[i].since != 0 && a.slots[i].mark != mark {
		i = (i + 1) & uint64(len(a.slots)-1)
	}
	return &a.slots[i]
}

func (a *accounts) open(mark Mark, round uint32) *account {
	if 4*a.used >= 3*len(a.slots) {
		old := a.slots
		a.slots = make([]account, 2*len(old))
		for _, entry := range old {
			if entry.since != 0 {
				*a.slot(entry.mark) = entry
			}
		}
	}
	entry := a.slot(mark)
	if entry.since == 0 {
		entry.mark, entry.since = mark, round
		a.used++
	}
	return entry
}
