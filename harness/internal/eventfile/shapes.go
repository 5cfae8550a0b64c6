package eventfile

// mostShapes bounds what free text, where most lines differ, can add to a sample.
const mostShapes = 100

// Shapes picks out the first value of each shape, since the line that breaks a
// processor is seldom like the others. The zero value is ready.
type Shapes struct{ seen map[string]bool }

// First reports whether value is the first of its shape.
func (s *Shapes) First(value []byte) bool {
	if len(s.seen) >= mostShapes {
		return false
	}
	var scratch [256]byte
	shape := appendShape(scratch[:0], value)
	if s.seen[string(shape)] {
		return false
	}
	if s.seen == nil {
		s.seen = map[string]bool{}
	}
	s.seen[string(shape)] = true
	return true
}

// appendShape keeps the punctuation outside quotes. Of the rest it keeps only
// whether a string is empty, and whether a word is zero, a number or neither.
func appendShape(shape, value []byte) []byte {
	if value == nil {
		return append(shape, 0)
	}
	quoted := false
	for i := 0; i < len(value) && len(shape) < cap(shape); i++ {
		mark, last := value[i], byte(0)
		if len(shape) > 0 {
			last = shape[len(shape)-1]
		}
		switch {
		case mark == '"':
			quoted = !quoted
		case quoted && mark == '\\':
			i++
			mark = 'a'
		case quoted, mark >= 'A' && mark != '[' && mark != ']' && mark != '{' && mark != '}':
			mark = 'a'
		case mark == ' ':
			continue
		case mark >= '1' && mark <= '9', mark == '0' && last == '1':
			mark = '1'
		}
		if mark != last || mark != 'a' && mark != '1' {
			shape = append(shape, mark)
		}
	}
	return shape
}
