// Package list is an immutable list that grows and shrinks at its end in
// nearly constant time, however many older versions are kept.
//
// Any goroutine may read any version. Only one goroutine at a time may append
// to versions that descend from the same list, and no element may be T's zero
// value, which marks a free slot.
package list

const chunkSize = 128

// List is a sequence. The zero value is empty.
type List[T comparable] struct {
	full []*[chunkSize]T
	tail []T
}

func (l List[T]) Len() int { return len(l.full)*chunkSize + len(l.tail) }

func (l List[T]) At(i int) T {
	if i/chunkSize < len(l.full) {
		return l.full[i/chunkSize][i%chunkSize]
	}
	return l.tail[i-len(l.full)*chunkSize]
}

// Append returns the list with v added.
func (l List[T]) Append(v T) List[T] {
	if !canExtend(l.tail) {
		l.tail = append(make([]T, 0, chunkSize), l.tail...)
	}
	l.tail = append(l.tail, v)
	if len(l.tail) == chunkSize {
		l.full, l.tail = Extend(l.full, (*[chunkSize]T)(l.tail)), nil
	}
	return l
}

// Prefix returns the first n elements.
func (l List[T]) Prefix(n int) List[T] {
	if chunk := n / chunkSize; chunk < len(l.full) {
		l.full, l.tail = l.full[:chunk], l.full[chunk][:]
	}
	l.tail = l.tail[:n%chunkSize]
	return l
}

// Slice copies the elements from index i on.
func (l List[T]) Slice(i int) []T {
	rest := make([]T, 0, l.Len()-i)
	for ; i < l.Len(); i++ {
		rest = append(rest, l.At(i))
	}
	return rest
}

// Extend appends v to s without changing any other slice of the same array.
// It copies only if another version has taken the next slot.
func Extend[T comparable](s []T, v T) []T {
	if !canExtend(s) {
		s = s[:len(s):len(s)]
	}
	return append(s, v)
}

func canExtend[T comparable](s []T) bool {
	var free T
	return len(s) < cap(s) && s[:len(s)+1][len(s)] == free
}
