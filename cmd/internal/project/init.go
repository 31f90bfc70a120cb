package project

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/tatami/tatami/cmd/internal/project/internal/templates"
	"github.com/tatami/tatami/world/schema"
)

const modulePath = "github.com/tatami/tatami"

// InitOptions says which project to start.
type InitOptions struct {
	// Language is [Solidity], the default, or [Go].
	Language string
	// Template is "move", the default, "duel" or "arena".
	Template string
	// Checkout is a folder with Tatami's source, for a Go project to build against. Empty means the one that this
	// program was built from, if it is still there, and otherwise the published module at Version.
	Checkout, Version string
}

// Init writes a project in dir, which it makes if need be. If that would replace a file, it writes nothing.
func Init(dir string, opts InitOptions) (*Project, error) {
	if dir == "" {
		return nil, errors.New("the folder's name is empty: use . for the current one")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	t := templates.Project{Name: worldName(filepath.Base(dir)), Game: cmp.Or(opts.Template, "move"), Language: cmp.Or(opts.Language, Solidity)}
	switch {
	case t.Language != Solidity && t.Language != Go:
		return nil, fmt.Errorf("there is no language %q: use solidity or go", t.Language)
	case t.Game != "move" && t.Game != "duel" && t.Game != "arena":
		return nil, fmt.Errorf("there is no template %q: use move, duel or arena", t.Game)
	case t.Game == "arena" && t.IsGo():
		return nil, errors.New("the template arena is in Solidity only: leave out --lang go, or use move or duel")
	case !t.IsGo() && opts.Checkout != "":
		return nil, errors.New("only a project in Go builds against a checkout")
	case t.IsGo():
		if err := chooseModule(&t, opts); err != nil {
			return nil, err
		}
	}
	files, err := t.Files()
	if err != nil {
		return nil, err
	}

	names := slices.Sorted(maps.Keys(files))
	if taken := slices.DeleteFunc(append(slices.Clone(names), generatedDir), func(name string) bool { return !exists(filepath.Join(dir, name)) }); len(taken) > 0 {
		return nil, fmt.Errorf("%s already has %s: choose an empty folder", dir, strings.Join(taken, ", "))
	}
	for _, name := range names {
		if err := writeFile(filepath.Join(dir, name), files[name], 0o644); err != nil {
			return nil, err
		}
	}
	p, err := Open(dir)
	if err != nil {
		return nil, err
	}
	return p, p.generate()
}

// FirstSteps returns the commands that take a new project to a running game, one a line.
func (p *Project) FirstSteps() string {
	prepare := "npm install\n"
	if sums, _ := os.ReadFile(p.path("go.sum")); p.HasGo() && len(sums) == 0 { // a project on the published module
		prepare = "go mod tidy\n"
	} else if p.HasGo() {
		prepare = ""
	}
	steps := prepare + "tatami test\ntatami dev"
	if exists(p.path("index.html")) {
		steps += "\nnpm run dev   # in a second terminal"
	}
	return steps
}

var (
	accents    = regexp.MustCompile(`\p{Mn}`)
	separators = regexp.MustCompile(`[^a-z0-9]+`)
)

// worldName makes a folder's name fit for a world and a Go module: "Mon jeu d'été" gives mon_jeu_d_ete.
func worldName(folder string) string {
	name := accents.ReplaceAllString(norm.NFD.String(strings.ToLower(folder)), "")
	name = strings.Trim(separators.ReplaceAllString(name, "_"), "_")
	if schema.CheckName(name) != nil {
		return "game"
	}
	return name
}

// chooseModule says where a Go project gets Tatami from. With a checkout it takes that one's requirements and
// checksums, so that it builds as it is.
func chooseModule(t *templates.Project, opts InitOptions) (err error) {
	checkout := opts.Checkout
	if _, thisFile, _, ok := runtime.Caller(0); ok && checkout == "" && filepath.IsAbs(thisFile) && exists(thisFile) && !strings.Contains(thisFile, "tatami@v") {
		checkout = filepath.Join(thisFile, "../../../..")
	}
	if checkout == "" {
		if t.Version = opts.Version; !strings.HasPrefix(t.Version, "v") || strings.Contains(t.Version, "+") {
			return errors.New("this Tatami is not a published version, so a Go project needs its source: name the folder with --checkout DIR")
		}
		return nil
	}

	if t.Checkout, err = filepath.Abs(checkout); err != nil {
		return err
	}
	goMod, err := os.ReadFile(filepath.Join(checkout, "go.mod"))
	requirements, isTatami := bytes.CutPrefix(goMod, []byte("module "+modulePath))
	if err != nil || !isTatami {
		return fmt.Errorf("%s is not a checkout of Tatami: it has no go.mod of %s", checkout, modulePath)
	}
	sums, err := os.ReadFile(filepath.Join(checkout, "go.sum"))
	t.Requirements, t.Sums = string(bytes.TrimSpace(requirements)), string(sums)
	return err
}
