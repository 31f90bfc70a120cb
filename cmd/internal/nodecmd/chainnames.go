package nodecmd

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/tatami/tatami/internal/input"
)

// chainNames has a line for each name that anvil 1.7.1 takes as a chain id: the name, a space and the id.
//
//go:embed chainnames.txt
var chainNames string

// parseChainID reads a chain id, or a chain's name such as sepolia.
func parseChainID(text string) (uint64, error) {
	if id, err := input.Uint64(text); err == nil {
		return id, nil
	}
	for line := range strings.Lines(chainNames) {
		if name, id, _ := strings.Cut(line, " "); strings.EqualFold(name, input.Trim(text)) {
			return input.Uint64(id)
		}
	}
	return 0, fmt.Errorf("invalid value %.100q: give a whole number below 2^64, or a chain's name such as sepolia", text)
}
