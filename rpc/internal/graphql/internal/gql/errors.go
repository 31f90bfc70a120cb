package gql

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vektah/gqlparser/v2/gqlerror"
)

// An answer shows only so much of what is wrong with a request.
const maxErrors, maxMessage = 20, 2000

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

// Describe returns an error as a response lists it.
func Describe(err error) []Error {
	if list, ok := errors.AsType[invalid](err); ok {
		return list
	}
	return []Error{{Message: fmt.Sprintf("%.*s", maxMessage, err)}}
}

// invalidOf converts the library's errors. It returns nil for none.
func invalidOf(found ...*gqlerror.Error) error {
	var list invalid
	for _, e := range found[:min(len(found), maxErrors)] {
		described := Error{Message: fmt.Sprintf("%.*s", maxMessage, e.Message)}
		for _, at := range e.Locations[:min(len(e.Locations), maxErrors)] {
			described.Locations = append(described.Locations, Location{at.Line, at.Column})
		}
		// A fragment is validated by itself, and again where it is spread.
		if !slices.ContainsFunc(list, func(e Error) bool {
			return e.Message == described.Message && slices.Equal(e.Locations, described.Locations)
		}) {
			list = append(list, described)
		}
	}
	if list == nil {
		return nil
	}
	return list
}
