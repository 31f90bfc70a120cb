package command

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

var errEmpty = errors.New("the value is empty")

func switchFlag(category, usage, name string, aliases ...string) cli.Flag {
	return &cli.BoolFlag{Category: category, Name: name, Aliases: aliases, Usage: usage}
}

func textFlag(category, usage, value, name string, aliases ...string) cli.Flag {
	return &cli.StringFlag{Category: category, Name: name, Aliases: aliases, Usage: usage, Value: value}
}

// parsedFlag is a flag whose text parse reads, as the command line is parsed. [flagValue] returns the result, or
// value if the flag was not given. Help shows defaultText.
func parsedFlag[T any](parse func(string) (T, error), category, usage string, value T, defaultText, name string, aliases ...string) cli.Flag {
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

// flagValue returns the value of a [parsedFlag], or zero if the command has no such flag.
func flagValue[T any](c *cli.Context, name string) T {
	value, _ := c.Value(name).(T)
	return value
}

func numberFlag(category, usage string, value uint64, name string, aliases ...string) cli.Flag {
	return parsedFlag(input.Uint64, category, usage, value, unlessZero(value), name, aliases...)
}

// amountFlag reads an amount as wei. A number with no unit is in bare.
func amountFlag(category, usage string, bare input.Unit, defaultText, name string, aliases ...string) cli.Flag {
	parse := func(text string) (*big.Int, error) { return input.Amount(text, bare) }
	return parsedFlag(parse, category, usage, nil, defaultText, name, aliases...)
}

// secondsFlag reads a time as anvil does: in seconds, with no unit.
func secondsFlag(category, usage string, value time.Duration, name string, aliases ...string) cli.Flag {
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
	return parsedFlag(parse, category, usage, value, unlessZero(value.Seconds()), name, aliases...)
}

func durationFlag(category, usage string, value time.Duration, name string) cli.Flag {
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
	return parsedFlag(parse, category, usage, value, unlessZero(value), name)
}

func unlessZero[T comparable](value T) string {
	if value == *new(T) {
		return ""
	}
	return fmt.Sprint(value)
}

// flagReader reads flags and keeps the first error. A flag that was not given reads as zero, which in a Config
// means the default; so a flag that was given must not read as zero by accident.
type flagReader struct {
	*cli.Context
	given []string
	err   error
}

func newFlagReader(c *cli.Context) *flagReader {
	return &flagReader{Context: c, given: c.LocalFlagNames()}
}

// IsSet spares the start a millisecond: the library's runs a regular expression over every flag's names.
func (f *flagReader) IsSet(name string) bool { return slices.Contains(f.given, name) }

func (f *flagReader) fail(name string, err error) {
	if err != nil && f.err == nil {
		f.err = fmt.Errorf("--%s: %w", name, err)
	}
}

// on reports whether a flag was given, and not as --flag=false.
func (f *flagReader) on(name string) bool {
	return f.IsSet(name) && f.Value(name) != false
}

// given is [flagValue], but zero for a flag that was not given.
func given[T any](f *flagReader, name string) (value T) {
	if f.IsSet(name) {
		value = flagValue[T](f.Context, name)
	}
	return value
}

func (f *flagReader) text(name string) string {
	if !f.IsSet(name) {
		return ""
	}
	if input.Trim(f.String(name)) == "" {
		f.fail(name, errEmpty)
	}
	return f.String(name)
}

// parsed reads a [textFlag] that takes a name or a path.
func parsed[T any](f *flagReader, name string, parse func(string) (T, error)) (value T) {
	if text := input.Trim(f.text(name)); text != "" {
		var err error
		value, err = parse(text)
		f.fail(name, err)
	}
	return value
}

func (f *flagReader) number(name string, least, most uint64) uint64 {
	if !f.IsSet(name) {
		return 0
	}
	value := given[uint64](f, name)
	if value < least {
		f.fail(name, fmt.Errorf("must be at least %d", least))
	} else if value > most {
		f.fail(name, fmt.Errorf("must be at most %d", most))
	}
	return value
}

func (f *flagReader) count(name string) int {
	return int(f.number(name, 1, math.MaxInt32))
}

func (f *flagReader) amount(name string) *big.Int { return given[*big.Int](f, name) }

func (f *flagReader) duration(name string) time.Duration { return given[time.Duration](f, name) }

// listenPort returns --port, or its default.
func listenPort(c *cli.Context) string { return strconv.FormatUint(flagValue[uint64](c, "port"), 10) }
