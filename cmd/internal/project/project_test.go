package project_test

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/tatami/tatami/cmd/internal/project"
)

// modelsOnly is the example game with no system, which builds with no compiler.
const modelsOnly = `# Un jeu d'été
[world]
name = "game"

[enums]
Direction = ["None", "Left", "Right", "Up", "Down"]

[structs]
Vec2 = ["uint32 x", "uint32 y"]

[models.Position]
keys = ["address player"]
fields = ["Vec2 vec"]

[models.Moves]
keys = ["address player"]
fields = ["uint8 remaining", "Direction last_direction"]
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v\nwant one with %q", err, part)
		}
	}
}

func filesIn(dir string) map[string]string {
	files := map[string]string{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && !entry.IsDir() {
			files[name] = string(must(os.ReadFile(filepath.Join(dir, name))))
		}
		return nil
	})
	return files
}

func TestAFileAsEditorsSaveItBuildsTheSame(t *testing.T) {
	t.Setenv("PATH", "")
	build := func(folder, text string) map[string]string {
		dir := filepath.Join(t.TempDir(), folder)
		write(t, dir, "tatami.toml", text)
		must(must(project.Open(dir)).Build(t.Context(), project.BuildOptions{}))
		return filesIn(filepath.Join(dir, "generated"))
	}
	want := build("game", modelsOnly)
	if !strings.Contains(want["Models.sol"], "library Position") || !strings.Contains(want["manifest.json"], `"Moves"`) {
		t.Fatal("the build lacks the models")
	}
	crlf := strings.ReplaceAll(modelsOnly, "\n", "\r\n")
	for folder, text := range map[string]string{
		"CRLF":            crlf,
		"byte-order mark": "\ufeff" + crlf,
		"UTF-16":          must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)),
		"no last newline": strings.TrimSpace(modelsOnly),
		"trailing spaces": strings.ReplaceAll(modelsOnly, "\n", " \t\n"),
		"Mon jeu d'été 畳": modelsOnly,
	} {
		if !maps.Equal(build(folder, text), want) {
			t.Errorf("%s builds differently", folder)
		}
	}
}

func TestWithNoCompilerModelsAreGeneratedAndTheErrorSaysHowToGetOne(t *testing.T) {
	t.Setenv("PATH", "")
	p := must(project.Init(t.TempDir(), project.InitOptions{}))
	if err := os.RemoveAll(filepath.Join(p.Dir(), "generated")); err != nil {
		t.Fatal(err)
	}
	_, err := p.Build(t.Context(), project.BuildOptions{})
	wantError(t, err, "run npm install", "--solc PATH")
	if !strings.Contains(filesIn(p.Dir())["generated/Models.sol"], "library Moves") {
		t.Error("the models were not generated")
	}
	_, err = p.Build(t.Context(), project.BuildOptions{Solc: "no-such-solc"})
	wantError(t, err, "--solc takes", "no-such-solc")
	wantError(t, p.Test(t.Context(), project.TestOptions{}), "need forge", "run npm install")
}

func TestInit(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "Mon jeu d'été")
	write(t, dir, "README.md", "mine")
	for want, opts := range map[string]project.InitOptions{
		"already has README.md":       {},
		`no language "cairo"`:         {Language: "cairo"},
		`no template "chess"`:         {Template: "chess"},
		"arena is in Solidity only":   {Template: "arena", Language: project.Go},
		"is not a checkout of Tatami": {Language: project.Go, Checkout: dir},
	} {
		_, err := project.Init(dir, opts)
		wantError(t, err, want)
	}
	if files := filesIn(dir); !maps.Equal(files, map[string]string{"README.md": "mine"}) {
		t.Fatalf("a refusal left %v", files)
	}

	if err := os.Rename(filepath.Join(dir, "README.md"), filepath.Join(dir, "NOTES.md")); err != nil {
		t.Fatal(err)
	}
	must(project.Init(dir, project.InitOptions{}))
	if toml := filesIn(dir)["tatami.toml"]; !strings.Contains(toml, `name = "mon_jeu_d_ete"`) {
		t.Errorf("tatami.toml is\n%s", toml)
	}
	if found := must(project.Find(filepath.Join(dir, "src"))); found != dir {
		t.Errorf("from src, found %s", found)
	}
	_, err := project.Open(filepath.Dir(dir))
	wantError(t, err, "there is no tatami.toml", "tatami init")
}

func TestWatchSeesEachWayOfSaving(t *testing.T) {
	t.Parallel()
	dir, seen := t.TempDir(), make(chan map[string]string)
	write(t, dir, "tatami.toml", "first")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		project.Watch(ctx, dir, func() {
			files := map[string]string{}
			for _, name := range []string{"tatami.toml", "src/deep/A.sol"} {
				text, _ := os.ReadFile(filepath.Join(dir, name))
				files[name] = string(text)
			}
			select {
			case seen <- files:
			case <-ctx.Done():
			}
		}, func() {})
	}()
	await := func(name, text string) {
		t.Helper()
		for {
			select {
			case files := <-seen:
				if files[name] == text {
					return
				}
			case <-ended:
				t.Fatalf("never saw %q in %s", text, name)
			}
		}
	}
	await("tatami.toml", "first")
	for _, text := range []string{"renamed", "renamed again"} {
		write(t, dir, ".tatami.toml.swp", text)
		if err := os.Rename(filepath.Join(dir, ".tatami.toml.swp"), filepath.Join(dir, "tatami.toml")); err != nil {
			t.Fatal(err)
		}
		await("tatami.toml", text)
	}
	for _, text := range []string{"in a new folder", "in place"} {
		write(t, dir, "src/deep/A.sol", text)
		await("src/deep/A.sol", text)
	}

	must(0, os.Rename(filepath.Join(dir, "src"), filepath.Join(dir, "old")))
	await("src/deep/A.sol", "")
	must(0, os.Rename(filepath.Join(dir, "old"), filepath.Join(dir, "src")))
	await("src/deep/A.sol", "in place")
	write(t, dir, "src/deep/A.sol", "in a renamed folder")
	await("src/deep/A.sol", "in a renamed folder")

	elsewhere := t.TempDir()
	must(0, os.RemoveAll(filepath.Join(dir, "src/deep")))
	must(0, os.Symlink(elsewhere, filepath.Join(dir, "src/deep")))
	must(0, os.Symlink(dir, filepath.Join(elsewhere, "loop")))
	for _, text := range []string{"in a linked folder", "there again"} {
		write(t, elsewhere, "A.sol", text)
		await("src/deep/A.sol", text)
	}
	cancel()
	<-ended
}
