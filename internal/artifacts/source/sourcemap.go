package source

import (
	"fmt"
	"strconv"
	"strings"
)

// Range is the text that an instruction was compiled from.
type Range struct {
	Start, End int
	// File is the source's id in its compilation, or -1 for none.
	File int
	// Jump is 'i' for a jump into a function, 'o' for one out of it, and else '-'.
	Jump byte
}

// ParseMap reads solc's source map: START:LENGTH:FILE:JUMP for each instruction, where a part that is left out is as
// it was for the one before. It refuses a map of more than most instructions.
func ParseMap(text string, most int) ([]Range, error) {
	var ranges []Range
	numbers, jump := [3]int{-1, -1, -1}, byte('-')
	for entry := range strings.SplitSeq(text, ";") {
		for i, part := range strings.SplitN(entry, ":", 5) {
			switch {
			case part == "" || i == 4: // the depth of modifiers
			case i == 3:
				jump = part[0]
			default:
				n, err := strconv.ParseInt(part, 10, 30)
				if err != nil {
					return nil, fmt.Errorf("entry %d of the source map is %.40q", len(ranges), entry)
				}
				numbers[i] = int(n)
			}
		}
		r := Range{numbers[0], numbers[0] + numbers[1], numbers[2], jump}
		if min(numbers[0], numbers[1]) < 0 {
			r.File = -1
		}
		if ranges = append(ranges, r); len(ranges) > most {
			return nil, fmt.Errorf("the source map has more than %d entries", most)
		}
	}
	return ranges, nil
}
