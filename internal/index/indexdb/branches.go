package indexdb

import (
	"slices"
	"strings"
)

// For a page with IN or OR, a database either reads the table in order until the page is full, or sorts all that
// matches. Both grow with the table. So such a list is split into branches, each of which seeks its own first rows.

// Each branch repeats the rest of its filter, so these bound the size of a statement.
const maxBranches, maxBranchArguments = 16, 1000

// disjunction is an IN or OR term of a selection. Its ways are the alternatives, each of which fixes a column.
type disjunction struct {
	term int
	ways []selection
}

// noteDisjunction records that the last term holds if any of ways does, so that the list can be split on it.
func (s *selection) noteDisjunction(ways []selection) {
	if len(ways) > 1 && !slices.ContainsFunc(ways, func(way selection) bool { return len(way.equal) == 0 }) {
		s.disjunctions = append(s.disjunctions, disjunction{len(s.terms) - 1, ways})
	}
}

// plan asks for the list's SQL indexes. It chooses branches once all have theirs, since each would otherwise scan the table.
func (s *selection) plan() {
	s.branches = nil
	branches, ready := s.split(), true
	for _, branch := range branches {
		ready = branch.askForIndex() && ready
	}
	if ready && len(branches) > 1 {
		s.branches = branches
	}
}

// split returns selections that together have the same rows, or only this one.
func (s *selection) split() []selection {
	branches := []selection{*s}
	if _, args := s.from(); s.isNarrow() || len(args) > maxBranchArguments {
		return branches
	}
	for _, f := range s.disjunctions {
		if len(branches)*len(f.ways) > maxBranches {
			continue
		}
		var more []selection
		for _, branch := range branches {
			for _, way := range f.ways {
				next := branch
				next.terms, next.equal = slices.Clone(branch.terms), slices.Concat(branch.equal, way.equal)
				next.terms[f.term] = join(way.terms, " AND ", "")
				more = append(more, next)
			}
		}
		branches = more
	}
	return branches
}

// fromFirsts is [selection.from] for the first rows of each branch. Firsts is the ORDER BY and LIMIT that choose them.
func (s *selection) fromFirsts(bounds []term, firsts string, count int) (from string, args []any) {
	if s.branches == nil {
		return s.from(bounds...)
	}
	parts := make([]string, len(s.branches))
	for i, branch := range s.branches {
		from, own := branch.from(bounds...)
		parts[i], args = "SELECT * FROM (SELECT "+s.id+from+firsts+") branch", append(append(args, own...), count)
	}
	return " FROM " + s.table + " WHERE " + s.id + " IN (" + strings.Join(parts, " UNION ALL ") + ")", args
}
