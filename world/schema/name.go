package schema

import (
	"fmt"
	"strings"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/world/abitype"
)

// CheckName refuses a name that a world would: of a world, model, system, member, type or variant.
func CheckName(name string) error {
	if !abitype.IsName(name) {
		return fmt.Errorf("%q is not a name: use a letter, then up to 30 letters, digits and underscores", name)
	}
	return nil
}

// NameID returns a valid name as the world's functions take it: padded with zeros on the right.
func NameID(name string) (id common.Hash) {
	copy(id[:], name)
	return id
}

// IDName is the inverse of [NameID]. The result is a valid name only if [CheckName] says so.
func IDName(id common.Hash) string { return strings.TrimRight(string(id[:]), "\x00") }

// CheckNames refuses a list of members or variants that has an invalid name, or two that differ only in letter case.
func CheckNames(names []string) error {
	seen := make(map[string]string, len(names))
	for _, name := range names {
		if err := CheckName(name); err != nil {
			return err
		}
		folded := strings.ToLower(name)
		if earlier, ok := seen[folded]; ok {
			return fmt.Errorf("%q repeats %q: names must differ in more than letter case", name, earlier)
		}
		seen[folded] = name
	}
	return nil
}
