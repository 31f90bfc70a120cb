package project

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// StorageVariable is a state variable of a system, or a member of a struct in one, as solc lays it out.
type StorageVariable struct {
	Name string `json:"name"`
	// Slot is in decimal, and Offset is in bytes from the slot's low end.
	Slot   string `json:"slot"`
	Offset int    `json:"offset"`
	// Type is as Solidity writes it, such as "mapping(address => struct Shop.Item)".
	Type string `json:"type"`
	// Members are those of the struct that the variable is, or that it holds through mappings and arrays.
	Members []StorageVariable `json:"members,omitempty"`
}

var (
	namedType   = regexp.MustCompile(`\b(struct|enum) [\w$.]+`)
	addressType = regexp.MustCompile(`\bcontract [\w$.]+|\baddress payable\b`)
	structArray = regexp.MustCompile(`\bstruct [\w$.]+\[`)
)

// shape returns the type without the names that do not affect storage.
func (v StorageVariable) shape() string {
	return namedType.ReplaceAllString(addressType.ReplaceAllString(v.Type, "address"), "$1")
}

// checkStorage fails if code with the next layout would misread what code with the current one has stored. A
// variable may be renamed, and more may follow the last.
func checkStorage(current, next []StorageVariable, path string) error {
	for i, old := range current {
		if strings.HasPrefix(old.Name, "__gap") { // by custom, room that is kept for later variables
			continue
		}
		name := path + old.Name
		samePlace := func(v StorageVariable) bool { return v.Slot == old.Slot && v.Offset == old.Offset }
		sameName := func(v StorageVariable) bool { return v.Name == old.Name }
		at := slices.IndexFunc(next, samePlace)
		// Inherited contracts may each have a private variable of one name, so the place is looked at first.
		if moved := slices.IndexFunc(next, sameName); moved >= 0 && (at < 0 || !sameName(next[at])) {
			if at >= 0 {
				return fmt.Errorf("storage variable %s moves, and %s takes its place", name, path+next[at].Name)
			}
			return fmt.Errorf("storage variable %s moves", name)
		}
		if at < 0 {
			return fmt.Errorf("storage variable %s is removed", name)
		}
		switch now := next[at]; {
		case now.Name != old.Name && slices.ContainsFunc(current[i:], func(v StorageVariable) bool { return v.Name == now.Name }):
			return fmt.Errorf("storage variable %s is removed, and %s moves to its place", name, path+now.Name)
		case now.shape() != old.shape():
			return fmt.Errorf("storage variable %s changes from %s to %s", name, old.Type, now.Type)
		case structArray.MatchString(old.Type) && len(now.Members) > len(old.Members):
			return fmt.Errorf("storage variable %s is an array of a struct that grows, which moves its elements", name)
		default:
			if err := checkStorage(old.Members, now.Members, name+"."); err != nil {
				return err
			}
		}
	}
	return nil
}
