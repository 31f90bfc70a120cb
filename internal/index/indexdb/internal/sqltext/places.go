package sqltext

// Place says where in a query a token stands. A bracket stands outside itself.
type Place struct {
	// Clause is the keyword that began the token's clause within its own brackets, such as select, from or by, if any did.
	Clause string
	// Open is the bracket around the token, or -1. Close is the partner of a token that opens one.
	Open, Close int
	// InAnswer says that the token is anywhere in the list of the outermost SELECT.
	InAnswer bool
}

// Places returns one for each token that [Scan] gave.
func (list Tokens) Places() []Place {
	places, around := make([]Place, len(list)), []Place{{Open: -1}}
	for i, t := range list {
		if t.Is(")") {
			places[around[len(around)-1].Open].Close, around = i, around[:len(around)-1]
		}
		here := &around[len(around)-1]
		if t.Is("select", "values", "where", "by", "having", "window", "limit") || t.Is("from") && !list.At(i-1).Is("distinct") {
			here.Clause = t.Text
		}
		places[i] = Place{Clause: here.Clause, Open: here.Open, InAnswer: around[0].Clause == "select"}
		if t.Is("(") {
			around = append(around, Place{Open: i})
		}
	}
	return places
}
