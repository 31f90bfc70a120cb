// Package flags declares and reads the flags and arguments of every command, and formats their errors.
package flags

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/internal/input"
)

var ErrEmpty = errors.New("the value is empty")

func Switch(category, usage, name string, aliases ...string) cli.Flag {
	return &cli.BoolFlag{Category: category, Name: name, Aliases: aliases, Usage: usage}
}

func Text(category, usage, value, name string, aliases ...string) cli.Flag {
	return &cli.StringFlag{Category: category, Name: name, Aliases: aliases, Usage: usage, Value: value}
}

// Custom is a flag whose text parse reads, as the command line is parsed. [Value] returns the result, or
// value if the flag was not given. Help shows defaultText.
func Custom[T any](parse func(string) (T, error), category, usage string, value T, defaultText, name string, aliases ...string) cli.Flag {
	return &cli.GenericFlag{
		Category: category, Name: name, Aliases: aliases, Usage: usage, DefaultText: defaultText,
		Value: &parsedValue[T]{parse: parse, value: value},
	}
}

type parsedValue[T any] struct {
	parse func(string) (T, error)
	text  string
	value T
}

func (v *parsedValue[T]) Set(text string) (err error) {
	v.text = text
	v.value, err = v.parse(text)
	return err
}

func (v *parsedValue[T]) String() string { return v.text }
func (v *parsedValue[T]) Get() any       { return v.value }

// Value returns the value of a [Custom], or zero if the command has no such flag.
func Value[T any](c *cli.Context, name string) T {
	value, _ := c.Value(name).(T)
	return value
}

func Number(category, usage string, value uint64, name string, aliases ...string) cli.Flag {
	return Custom(input.Uint64, category, usage, value, unlessZero(value), name, aliases...)
}

// Amount reads an amount as wei. A number with no unit is in bare.
func Amount(category, usage string, bare input.Unit, defaultText, name string, aliases ...string) cli.Flag {
	parse := func(text string) (*big.Int, error) { return input.Amount(text, bare) }
	return Custom(parse, category, usage, nil, defaultText, name, aliases...)
}

// Seconds reads a time as anvil does: in seconds, with no unit.
func Seconds(category, usage string, value time.Duration, name string, aliases ...string) cli.Flag {
	parse := func(text string) (time.Duration, error) {
		seconds, err := strconv.ParseFloat(input.Trim(text), 64)
		if err != nil {
			return 0, fmt.Errorf("invalid value %q: give a number, with no unit", text)
		}
		if seconds >= 0.001 && seconds <= 1e9 { // NaN fails both
			return time.Duration(seconds * float64(time.Second)), nil
		}
		return 0, errors.New("must be a number of seconds from 0.001 to 1e9")
	}
	return Custom(parse, category, usage, value, unlessZero(value.Seconds()), name, aliases...)
}

func Duration(category, usage string, value time.Duration, name string) cli.Flag {
	parse := func(text string) (time.Duration, error) {
		duration, err := time.ParseDuration(input.Trim(text))
		if err != nil {
			return 0, fmt.Errorf("invalid value %q: give a time with its unit, such as 30s", text)
		}
		if duration <= 0 {
			return 0, errors.New("must be more than 0")
		}
		return duration, nil
	}
	return Custom(parse, category, usage, value, unlessZero(value), name)
}

func unlessZero[T comparable](value T) string {
	if value == *new(T) {
		return ""
	}
	return fmt.Sprint(value)
}

// Reader reads flags and keeps the first error. A flag that was not given reads as zero, which in a Config
// means the default; so a flag that was given must not read as zero by accident.
type Reader struct {
	*cli.Context
	given []string
	Err   error
}

func NewReader(c *cli.Context) *Reader {
	return &Reader{Context: c, given: c.LocalFlagNames()}
}

// IsSet reports whether a flag was given. The library's own IsSet runs a regular expression over every flag's names,
// which adds a millisecond to the start.
func (f *Reader) IsSet(name string) bool { return slices.Contains(f.given, name) }

func (f *Reader) Fail(name string, err error) {
	if err != nil && f.Err == nil {
		f.Err = fmt.Errorf("--%s: %w", name, err)
	}
}

// On reports whether a flag was given, and not as --flag=false.
func (f *Reader) On(name string) bool {
	return f.IsSet(name) && f.Value(name) != false
}

// Given is [Value], but zero for a flag that was not given.
func Given[T any](f *Reader, name string) (value T) {
	if f.IsSet(name) {
		value = Value[T](f.Context, name)
	}
	return value
}

func (f *Reader) Text(name string) string {
	if !f.IsSet(name) {
		return ""
	}
	if input.Trim(f.String(name)) == "" {
		f.Fail(name, ErrEmpty)
	}
	return f.String(name)
}

// Parsed reads a [Text] that takes a name or a path.
func Parsed[T any](f *Reader, name string, parse func(string) (T, error)) (value T) {
	if text := input.Trim(f.Text(name)); text != "" {
		var err error
		value, err = parse(text)
		f.Fail(name, err)
	}
	return value
}

func (f *Reader) Number(name string, least, most uint64) uint64 {
	if !f.IsSet(name) {
		return 0
	}
	value := Given[uint64](f, name)
	if value < least {
		f.Fail(name, fmt.Errorf("must be at least %d", least))
	} else if value > most {
		f.Fail(name, fmt.Errorf("must be at most %d", most))
	}
	return value
}

func (f *Reader) Count(name string) int {
	return int(f.Number(name, 1, math.MaxInt32))
}

func (f *Reader) Amount(name string) *big.Int { return Given[*big.Int](f, name) }

func (f *Reader) Duration(name string) time.Duration { return Given[time.Duration](f, name) }

// ListenPort returns --port, or its default.
func ListenPort(c *cli.Context) string { return strconv.FormatUint(Value[uint64](c, "port"), 10) }
