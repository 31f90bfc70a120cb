package command

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/flags"
)

// normalizeArgs rewrites a command line in the one order that Go's flag syntax reads: the command's name, its flags
// as --name=value, "--", and its arguments. So users may put flags anywhere, give negative numbers as arguments,
// and write flags as anvil takes them. What follows the user's own "--" is arguments.
func normalizeArgs(app *cli.App, args []string) ([]string, error) {
	path, command, rest := findCommand(app, app.Commands, nil, args[1:])
	out, flags := slices.Concat(args[:1], path), app.Flags
	if command != nil {
		if flags = command.Flags; command.SkipFlagParsing || len(command.Subcommands) > 0 {
			return append(out, rest...), nil
		}
	}
	startsNode := command == nil || findFlag(flags, "block-time") != nil

	var positional []string
	for len(rest) > 0 && rest[0] != "--" {
		if !isFlag(rest[0]) || isDigit(rest[0][1]) {
			if command == nil {
				break // the library runs "help", or names the unknown command
			}
			positional, rest = append(positional, rest[0]), rest[1:]
			continue
		}
		read, used := readFlag(flags, rest, startsNode)
		if read == nil {
			if err := refusal(rest[0]); err != nil && startsNode {
				return nil, err
			}
			return append(out, rest[0]), nil // the library shows help, or says what is wrong with the flag
		}
		out, rest = append(out, read...), rest[used:]
	}
	if command == nil {
		return append(out, rest...), nil
	}
	return slices.Concat(out, []string{"--"}, positional, rest[min(1, len(rest)):]), nil
}

// dropUnused leaves an app only what a normalized command line that starts the node needs. The library runs a
// regular expression over every flag's names many times, which would take a large part of the start.
func dropUnused(app *cli.App, args []string) {
	names := []string{"port", "host"} // whose defaults are read from the flags
	for _, arg := range args[1:] {
		name, _, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		if !isFlag(arg) || name == "markdown-help" || findFlag(app.Flags, name) == nil {
			return // a command, help or a mistake
		}
		names = append(names, name)
	}
	app.Flags, app.Commands = flags.Named(app.Flags, names...), nil
}

// findCommand returns the deepest of some commands that args name, its path of names, and args without those.
// It returns a nil command, and all of args, if they name none.
func findCommand(app *cli.App, commands []*cli.Command, parents, args []string) (path []string, found *cli.Command, rest []string) {
	for _, command := range commands {
		if !slices.Contains(args, command.Name) {
			continue
		}
		path = append(slices.Clone(parents), command.Name)
		if path, found, rest := findCommand(app, command.Subcommands, path, args); found != nil {
			return path, found, rest
		}
		// With the node's flags, "--state build" names a file and no command.
		flags := slices.Concat(command.Flags, app.Flags)
		for _, sub := range command.Subcommands {
			flags = append(flags, sub.Flags...)
		}
		if before, after, ok := cutPath(args, path, flags); ok && len(command.Subcommands) > 0 {
			return path, command, after // a group has no flags: it shows help, or names the unknown command
		} else if ok {
			return path, command, append(before, after...)
		}
	}
	return nil, nil, args
}

// cutPath reports whether args begin with the names in path, apart from flags. It returns those flags, and what
// follows the last name.
func cutPath(args, path []string, flags []cli.Flag) (before, after []string, ok bool) {
	for len(path) > 0 && len(args) > 0 {
		if args[0] == path[0] {
			path, args = path[1:], args[1:]
		} else if isFlag(args[0]) {
			_, used := readFlag(flags, args, false)
			before, args = append(before, args[:used]...), args[used:]
		} else {
			break
		}
	}
	return before, args, len(path) == 0
}

// readFlag reads the flag that args begin with, and says how many of them it takes: one, or two with its value.
// It returns nil for a flag that is unknown or lacks its value. One argument may hold several flags, as -qp8545 does.
//
// With switchValues, a switch takes a following true or false, which launchers write. That is only safe where no
// arguments can follow.
func readFlag(flags []cli.Flag, args []string, switchValues bool) (read []string, used int) {
	name, value, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
	flag := findFlag(flags, name)
	for short := args[0][1:]; flag == nil; short = short[1:] {
		if flag = findFlag(flags, short[:1]); flag == nil {
			return nil, 1
		}
		switch attached := short[1:]; {
		case attached == "" || attached[0] == '=':
		case !takesValue(flag):
			read, flag = append(read, "--"+flag.Names()[0]), nil
		case isDigit(attached[0]) || strings.Contains(attached, "://"):
			value, hasValue = attached, true
		default: // so that a mistyped -prot is not read as -p rot
			return nil, 1
		}
	}

	name, used = flag.Names()[0], 1
	switch bare := bareValues[name]; {
	case hasValue:
	case bare != nil && (len(args) == 1 || isFlag(args[1])):
		value = bare()
	case bare != nil && args[1] == "true":
		value, used = bare(), 2
	case bare != nil && args[1] == "false":
		return []string{}, 2
	case len(args) > 1 && (takesValue(flag) || switchValues && (args[1] == "true" || args[1] == "false")):
		value, used = args[1], 2
	case takesValue(flag):
		return nil, 1
	default:
		return append(read, "--"+name), 1
	}
	return append(read, "--"+name+"="+value), used
}

func isFlag(arg string) bool { return strings.HasPrefix(arg, "-") && arg != "-" && arg != "--" }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func takesValue(flag cli.Flag) bool { return flag.(cli.DocGenerationFlag).TakesValue() }

func findFlag(flags []cli.Flag, name string) cli.Flag {
	for _, flag := range flags {
		if slices.Contains(flag.Names(), name) {
			return flag
		}
	}
	return nil
}
