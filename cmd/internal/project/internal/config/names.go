package config

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tatami/tatami/world/schema"
)

// solidityWords cannot name anything in Solidity. Go and TypeScript add none, since there a user's name is
// capitalised, a property or a string.
var solidityWords = strings.Fields(`
	abstract address after alias anonymous apply as assembly auto bool break byte bytes calldata case catch constant
	constructor continue contract copyof days default define delete do else emit enum ether event external fallback
	false final fixed for function gwei hex hours if immutable implements import in indexed inline int interface
	internal is let library macro mapping match memory minutes modifier mutable new null of override partial payable
	pragma private promise public pure receive reference relocatable return returns sealed seconds sizeof static
	storage string struct super supports switch this throw true try type typedef typeof ufixed uint unchecked unicode
	using var view virtual weeks wei while years`)

var sizedType = regexp.MustCompile(`^((u?int|bytes)[0-9]+|u?fixed[0-9]+x[0-9]+)$`)

// generatedNames are declared by the generated code, or by the Solidity that a system imports beside it.
var generatedNames = strings.Fields("IWorld IRooms NAME Flat Models Promise System Rules Test TestWorld")

// Pascal returns a name as it follows "get" in Solidity and stands alone in Go: last_direction is LastDirection.
func Pascal(name string) string {
	var out strings.Builder
	for word := range strings.SplitSeq(name, "_") {
		if word != "" {
			out.WriteString(strings.ToUpper(word[:1]) + word[1:])
		}
	}
	return out.String()
}

// scope is a set of names that must stay apart in the world and in every generated language.
type scope struct {
	*faults
	taken map[string]string // what holds each folded name
}

func (f *faults) scope() scope { return scope{f, map[string]string{}} }

// declare checks a name and takes it. What describes the thing named, as in "field".
func (s scope) declare(at *item, what, name string) bool {
	if err := schema.CheckName(name); err != nil {
		s.add(at, "%v", err)
		return false
	}
	if slices.Contains(solidityWords, name) || sizedType.MatchString(name) {
		s.add(at, "%q is a reserved word in Solidity: rename the %s, say to %s_", name, what, name)
		return false
	}
	return s.take(at, what+" "+name, name)
}

// take reserves name for holder.
func (s scope) take(at *item, holder, name string) bool {
	folded := strings.ToLower(strings.ReplaceAll(name, "_", ""))
	if earlier, ok := s.taken[folded]; ok {
		s.add(at, "%s is a duplicate of %s: rename one, so that they differ in more than letter case and underscores", holder, earlier)
		return false
	}
	s.taken[folded] = holder
	return true
}

// declareType is declare for an enum, struct or model.
func (s scope) declareType(at *item, what string) bool {
	switch name := at.key; {
	case !s.declare(at, what, name):
	case name[0] >= 'a':
		s.add(at, "%s %s must begin with a capital letter: call it %s", what, name, Pascal(name))
	case slices.Contains(generatedNames, name):
		s.add(at, "%q is a reserved word in the generated code: rename the %s, say to Game%s", name, what, name)
	default:
		return true
	}
	return false
}
