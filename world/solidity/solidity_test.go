package solidity_test

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"github.com/tatami/tatami/world/solidity"
)

func TestEveryExternalFunctionHasItsOwnNatSpec(t *testing.T) {
	function := regexp.MustCompile(`(?m)((?:^ *///.*\n)*)^ *(function \w+|fallback)\([^)]*\)\s+(?:external|public)\b`)
	found := 0
	err := fs.WalkDir(solidity.Sources(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		source, err := fs.ReadFile(solidity.Sources(), path)
		for _, match := range function.FindAllStringSubmatch(string(source), -1) {
			if found++; !strings.Contains(match[1], "@notice") && !strings.Contains(match[1], "@inheritdoc") {
				t.Errorf("%s: %s has no @notice", path, match[2])
			}
		}
		return err
	})
	if least := len(solidity.World.ABI().Methods); err != nil || found < least {
		t.Fatalf("found %d functions, fewer than the world's %d: %v", found, least, err)
	}
}
