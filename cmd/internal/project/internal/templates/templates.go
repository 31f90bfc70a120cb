// Package templates holds the projects that `tatami init` writes. A project is four layers of files: those of all
// projects, of its language, of its game, and of the game in that language. A file replaces an earlier layer's. It
// keeps no state.
package templates

import (
	"bytes"
	"embed"
	"io/fs"
	"strings"
	"text/template"
)

//go:embed all:files
var layers embed.FS

// Project is what a file that ends in .tmpl may refer to.
type Project struct {
	// Name is a valid name for a world.
	Name, Game, Language string
	// Checkout is the folder of Tatami's source, if a Go project is to build against one. If it is empty the
	// project requires Version.
	Checkout, Version string
	// Requirements is the checkout's go.mod after its first line, and Sums is its go.sum.
	Requirements, Sums string
}

// IsGo reports whether the project's systems are in Go.
func (p Project) IsGo() bool { return p.Language == "go" }

// System returns the name of the game's one system.
func (p Project) System() string {
	if p.Game == "move" {
		return "actions"
	}
	return p.Game
}

// Files returns the project's files by their paths.
func (p Project) Files() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, layer := range []string{"all", p.Language, p.Game, p.Game + "-" + p.Language} {
		root := "files/" + layer
		err := fs.WalkDir(layers, root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			name, isTemplate := strings.CutSuffix(strings.TrimPrefix(path, root+"/"), ".tmpl")
			if isTemplate {
				files[name], err = p.fill(path)
			} else {
				files[name], err = layers.ReadFile(path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (p Project) fill(path string) ([]byte, error) {
	t, err := template.ParseFS(layers, path, "files/readme.tmpl")
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = t.Execute(&out, p)
	return out.Bytes(), err
}
