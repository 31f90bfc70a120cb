package graphql

import (
	"errors"
	"fmt"

	"github.com/graphql-go/graphql/gqlerrors"
	"github.com/graphql-go/graphql/language/location"
	"github.com/graphql-go/graphql/language/source"
)

// An answer shows only so much of what is wrong with a request.
const maxErrors, maxMessage = 20, 2000

var errNeedsSocket = errors.New("a subscription needs a WebSocket that speaks " + protocol)

// Error is one of a response's errors.
type Error struct {
	Message   string     `json:"message"`
	Locations []Location `json:"locations,omitempty"`
	Path      []any      `json:"path,omitempty"`
}

// Location is a place in a query, counted from 1.
type Location struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

func (e Error) Error() string { return e.Message }

// invalid is all that is wrong with a query.
type invalid []Error

func (e invalid) Error() string { return e[0].Message }

func describe(err error) []Error {
	if list, ok := errors.AsType[invalid](err); ok {
		return list
	}
	return []Error{{Message: fmt.Sprintf("%.*s", maxMessage, err)}}
}

// locate converts the library's errors, and finds the line and column of each. The library is not given a query's source, which it would scan again for
// each of any number of errors, so it counts every place as a column of line 1.
func (d *document) locate(found []gqlerrors.FormattedError) (list []Error) {
	for _, e := range found[:min(len(found), maxErrors)] {
		described := Error{Message: fmt.Sprintf("%.*s", maxMessage, e.Message), Path: e.Path}
		for _, at := range e.Locations[:min(len(e.Locations), maxErrors)] {
			described.Locations = append(described.Locations, Location(location.GetLocation(&source.Source{Body: d.text}, at.Column-1)))
		}
		list = append(list, described)
	}
	return list
}
