// Package imports gathers the Solidity files that a project's systems need, for a build without forge.
// It keeps no state.
package imports

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tatami/tatami/cmd/internal/solc"
)

// Resolver finds the files of one project.
type Resolver struct {
	// Dir is the project's folder.
	Dir string
	// Remappings are written as solc takes them: [CONTEXT:]PREFIX=TARGET.
	Remappings []string
	// Read returns a file's text.
	Read func(path string) ([]byte, error)
}

// Gather returns the text of the roots and of all that they import, by the names that solc will ask for.
func (r Resolver) Gather(roots []string) (map[string]string, error) {
	sources := map[string]string{}
	var visit func(name, text string) error
	visit = func(name, text string) error {
		sources[name] = text
		for _, found := range importsOf(text) {
			imported := r.name(name, found.path)
			if _, seen := sources[imported]; seen {
				continue
			}
			content, err := r.read(imported)
			if errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s:%d: there is no file %q to import: check the path, run npm install, or add a remapping; "+
					"a library's own dependencies are found only through forge",
					name, found.line, imported)
			}
			if err != nil {
				return err
			}
			if err := visit(imported, string(content)); err != nil {
				return err
			}
		}
		return nil
	}
	for _, root := range roots {
		content, err := r.read(root)
		if err == nil {
			err = visit(root, string(content))
		}
		if err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// Unchanged reports whether each file, by the name that solc knows it by, still has the given text. Line endings
// change no code, and forge drops the carriage returns.
func (r Resolver) Unchanged(sources map[string]solc.Source) bool {
	plain := strings.NewReplacer("\r\n", "\n", "\ufeff", "")
	for name, source := range sources {
		if text, err := r.read(name); err != nil || plain.Replace(string(text)) != plain.Replace(source.Content) {
			return false
		}
	}
	return true
}

// name returns what solc calls the file that importer imports. The longest context wins, then the longest prefix,
// then the last remapping.
func (r Resolver) name(importer, imported string) string {
	if strings.HasPrefix(imported, "./") || strings.HasPrefix(imported, "../") {
		imported = path.Join(path.Dir(importer), imported)
	}
	name, bestContext, bestPrefix := imported, 0, 0
	for _, remapping := range r.Remappings {
		prefix, target, _ := strings.Cut(remapping, "=")
		context, rest, ok := strings.Cut(prefix, ":")
		if prefix = rest; !ok {
			context, prefix = "", context
		}
		if strings.HasPrefix(importer, context) && strings.HasPrefix(imported, prefix) &&
			cmp.Or(len(context)-bestContext, len(prefix)-bestPrefix) >= 0 {
			name, bestContext, bestPrefix = target+imported[len(prefix):], len(context), len(prefix)
		}
	}
	return name
}

// read looks in the project, then in each node_modules that Node would.
func (r Resolver) read(name string) ([]byte, error) {
	if filepath.IsAbs(name) {
		return r.Read(name)
	}
	content, err := r.Read(filepath.Join(r.Dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		if file := InNodeModules(r.Dir, name); file != "" {
			return r.Read(file)
		}
	}
	return content, err
}

// InNodeModules returns the path of name in the nearest node_modules at or above dir that has it, or "".
func InNodeModules(dir, name string) string {
	for {
		file := filepath.Join(dir, "node_modules", name)
		if _, err := os.Stat(file); err == nil {
			return file
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

type directive struct {
	path string
	line int
}

// token matches a comment, a string, a word or a semicolon.
var token = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[\w$]+|;`)

func importsOf(source string) (found []directive) {
	// Imports come first in most files, so most of the text need not be read.
	last := strings.LastIndex(source, "import")
	for end, inImport := 0, false; end <= last || inImport; {
		at := token.FindStringIndex(source[end:])
		if at == nil {
			break
		}
		start := end + at[0]
		end += at[1]
		switch text := source[start:end]; {
		case slices.Contains([]string{"import", ";"}, text):
			inImport = text == "import"
		case inImport && (text[0] == '"' || text[0] == '\''):
			inner := text[1 : len(text)-1]
			unescaped, _ := strconv.Unquote(`"` + inner + `"`) // solc reports a faulty escape
			found = append(found, directive{cmp.Or(unescaped, inner), 1 + strings.Count(source[:start], "\n")})
		}
	}
	return found
}
