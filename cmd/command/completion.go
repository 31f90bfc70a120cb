package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/cmd/internal/project"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// completionScripts ask the program itself for the candidates, so they never go out of date. Where it has none,
// the shell offers files.
var completionScripts = map[string]string{
	"bash": `_PROGRAM_complete() {
  COMPREPLY=($("$1" complete-words "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _PROGRAM_complete PROGRAM
`,
	"zsh": `_PROGRAM_complete() {
  local -a found
  found=(${(f)"$(${words[1]} complete-words "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _PROGRAM_complete PROGRAM
`,
	"fish": `function __PROGRAM_complete
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  $words[1] complete-words $words[2..] "$current" 2>/dev/null; or __fish_complete_path "$current"
end
complete -c PROGRAM -f -a '(__PROGRAM_complete)'
`,
}

func completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", Aliases: []string{"completions", "com"}, ArgsUsage: "bash|zsh|fish",
		Usage: "print a script that completes commands, flags, and a project's models and systems",
		Description: "Example: eval \"$(tatami completion bash)\"    in ~/.bashrc, or with zsh in ~/.zshrc after compinit\n" +
			"         tatami completion fish | source    in ~/.config/fish/config.fish",
		Action: func(c *cli.Context) error {
			script, ok := completionScripts[c.Args().First()]
			if !ok || c.NArg() != 1 {
				return flags.UsageError(c, errors.New("name one shell: bash, zsh or fish"), true)
			}
			_, err := fmt.Fprint(c.App.Writer, strings.ReplaceAll(script, "PROGRAM", c.App.Name))
			return err
		},
	}
}

// completeWordsCommand takes the words of a command line, up to the one being typed, and prints what that may become.
func completeWordsCommand() *cli.Command {
	return &cli.Command{
		Name: "complete-words", Hidden: true, HideHelp: true, SkipFlagParsing: true,
		Action: func(c *cli.Context) error {
			words := c.Args().Slice()
			if len(words) == 0 {
				words = []string{""}
			}
			typed := words[len(words)-1]
			found := slices.DeleteFunc(candidates(c.App, words[:len(words)-1], typed), func(word string) bool { return !strings.HasPrefix(word, typed) })
			if len(found) == 0 {
				return errors.New("nothing completes this")
			}
			_, err := fmt.Fprintln(c.App.Writer, strings.Join(found, "\n"))
			return err
		},
	}
}

func candidates(app *cli.App, before []string, typed string) (words []string) {
	command := &cli.Command{Flags: app.Flags, Subcommands: app.Commands}
	var path, args []string
	for i := 0; i < len(before); i++ {
		word := before[i]
		if flag, ok := findFlag(command.Flags, strings.TrimLeft(word, "-")).(cli.DocGenerationFlag); ok && isFlag(word) && flag.TakesValue() {
			if i++; i == len(before) {
				return nil
			}
		} else if sub := command.Command(word); sub != nil && args == nil {
			command, path = sub, append(path, sub.Name)
		} else if !isFlag(word) {
			args = append(args, word)
		}
	}

	if strings.HasPrefix(typed, "-") {
		for _, flag := range command.VisibleFlags() {
			words = append(words, flags.Dashed(flag.Names()[0]))
		}
		return words
	}
	for _, sub := range command.VisibleCommands() {
		words = append(words, sub.Name)
	}
	return append(words, projectCandidates(path, args)...)
}

// projectCandidates returns names from the project's last build, if there is one. It asks no node. Only valid names
// are offered, since a shell may expand anything else.
func projectCandidates(path, args []string) (names []string) {
	dir, err := project.Find(".")
	if err != nil || len(path) == 0 {
		return nil
	}
	built, err := project.ReadManifest(dir)
	if err != nil {
		return nil
	}
	if path[0] == "model" && len(path) == 2 && path[1] != "list" && len(args) == 0 {
		for _, model := range built.Models {
			names = append(names, model.Name)
		}
	}
	for _, system := range built.Systems {
		switch abi, err := abitype.ParseABI(system.ABI); {
		case path[0] != "execute" && path[0] != "call":
		case len(args) == 0:
			names = append(names, system.Name)
		case len(args) == 1 && args[0] == system.Name && err == nil:
			for _, function := range abi.Functions {
				names = append(names, function.Name)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return schema.CheckName(name) != nil })
}
