package system

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/tatami/tatami/world/system/internal/gotype"
)

// customError is a struct that reverts as a Solidity custom error.
type customError struct {
	*gotype.Struct
	// forms are the struct, if it is an error, and then the pointer to it.
	forms []reflect.Type
}

// Errors declares the system's custom errors, by a value of each: Errors(TooFar{}). Each is a struct with an Error
// method. A function that returns one reverts with its name and fields, which clients decode.
func Errors(custom ...error) Part {
	return partFunc(func(s *System) error {
		return eachType(custom, func(t reflect.Type) error {
			described, err := s.describe("error", t, 0)
			if err != nil {
				return err
			}
			if described.Name == "Error" || described.Name == "Panic" {
				return fmt.Errorf("error %s: Solidity keeps that name for itself", t)
			}
			forms := []reflect.Type{t, reflect.PointerTo(t)}
			if !t.Implements(reflect.TypeFor[error]()) {
				forms = forms[1:]
			}
			s.errors, s.abi = append(s.errors, customError{described, forms}), append(s.abi, errorEntry(described))
			return nil
		})
	})
}

func (c *Context) revertWith(err error) {
	for _, custom := range c.system.errors {
		for _, form := range custom.forms {
			if found := reflect.New(form); errors.As(err, found.Interface()) {
				data, err := custom.Data.Pack(reflect.Indirect(found.Elem()))
				c.checkValue(custom.Name, err)
				c.Revert(append(custom.Signature.Encode(), data...))
			}
		}
	}
	c.Fail(err.Error())
}

// DecodeError returns the one of the system's [Errors] that revert data holds, or nil if it holds none. The result
// is a pointer only if the Error method needs one.
func (s *System) DecodeError(data []byte) error {
	for _, custom := range s.errors {
		if len(data) < 4 || custom.Signature.Selector() != [4]byte(data) {
			continue
		}
		found := reflect.New(custom.forms[len(custom.forms)-1].Elem())
		if custom.Data.Unpack(data[4:], found.Elem()) != nil {
			return nil
		}
		if value, ok := found.Elem().Interface().(error); ok {
			return value
		}
		return found.Interface().(error)
	}
	return nil
}
