package node

import (
	"slices"
	"testing"
)

func TestAPanicIsNamedWithItsCode(t *testing.T) {
	for code, want := range map[uint64]string{
		0x01: "execution reverted: panic: assert(false) (0x01)",
		0x11: "execution reverted: panic: arithmetic underflow or overflow (0x11)",
	} {
		if got := (&RevertError{Data: slices.Concat(panicSelector, word(code).Bytes())}).Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
