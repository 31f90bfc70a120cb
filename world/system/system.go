package system

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/schema"
	"github.com/tatami/tatami/world/system/internal/gotype"
)

// Enum is a uint8 type whose values have names, counted from 0. The enum's own name is the type's, unless the type
// also has a method EnumName() string.
type Enum interface {
	Variants() []string
}

// System is a contract written in Go, with its ABI and the models that it uses.
type System struct {
	name          string
	class         *executor.Class
	abi           []abiEntry
	functions     map[[4]byte]*function
	events        map[reflect.Type]*gotype.Struct
	errors        []customError
	reads, writes []schema.Model
}

// Part is a piece of a system's declaration: [Func], [View], [Writes], [Reads], [Events], [Errors] or [Rules].
type Part interface {
	addTo(*System) error
}

type partFunc func(*System) error

func (add partFunc) addTo(s *System) error { return add(s) }

// New declares a system, under the name that it will have in a world. The error lists every part that has a mistake.
func New(name string, parts ...Part) (*System, error) {
	s := &System{name: name, functions: map[[4]byte]*function{}, events: map[reflect.Type]*gotype.Struct{}}
	mistakes := []error{schema.CheckName(name)}
	if strings.EqualFold(name, rooms.Name) {
		mistakes = append(mistakes, errors.New("that name belongs to the world's rooms"))
	}
	for _, part := range parts {
		mistakes = append(mistakes, part.addTo(s))
	}
	if err := errors.Join(mistakes...); err != nil {
		return nil, fmt.Errorf("system %q: %w", name, err)
	}
	s.class = executor.NewClass(name, executor.Fallback(s.dispatch).Payable())
	return s, nil
}

// MustNew is [New] for a package's variable. It panics on a mistake, so the program stops as it starts.
func MustNew(name string, parts ...Part) *System {
	s, err := New(name, parts...)
	if err != nil {
		panic(err)
	}
	return s
}

// Name returns the system's name.
func (s *System) Name() string { return s.name }

// Class returns what a node needs to run the system. Its code depends on the name alone.
func (s *System) Class() *executor.Class { return s.class }

// Writes returns the models that the system must be a writer of.
func (s *System) Writes() []schema.Model { return slices.Clone(s.writes) }

// Models returns the models that the system writes, then those that it reads.
func (s *System) Models() []schema.Model { return slices.Concat(s.writes, s.reads) }

// Writes declares models that the system changes, by a value of each: Writes(Position{}, Moves{}). Deploying the
// system registers them and makes it their writer.
func Writes(models ...any) Part {
	return partFunc(func(s *System) error { return addModels(&s.writes, models) })
}

// Reads declares models that the system only reads. Deploying the system registers them. A model that is in the
// world already can be read without this.
func Reads(models ...any) Part {
	return partFunc(func(s *System) error { return addModels(&s.reads, models) })
}

func addModels(to *[]schema.Model, models []any) error {
	return eachType(models, func(t reflect.Type) error {
		model, err := gotype.ModelOf(t)
		if err == nil {
			*to = append(*to, model.Schema)
		}
		return err
	})
}

// eachType visits the types of values, looking through pointers, and joins the errors.
func eachType[T any](values []T, visit func(reflect.Type) error) (err error) {
	for _, value := range values {
		switch t := reflect.TypeOf(value); {
		case t == nil:
			err = errors.Join(err, errors.New("a model, event or error is declared by a value of its type, not by nil"))
		case t.Kind() == reflect.Pointer:
			err = errors.Join(err, visit(t.Elem()))
		default:
			err = errors.Join(err, visit(t))
		}
	}
	return err
}
