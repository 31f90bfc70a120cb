package bindings

import (
	"embed"
	"io/fs"
	"slices"

	"github.com/tatami/tatami/cmd/internal/project/internal/config"
	"github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

//go:embed client/*.ts
var library embed.FS

// TypeScriptClient returns the client library, and the files through which a project uses it. They import those of
// [TypeScript], [TypeScriptABIs] and [TypeScriptDeployments].
func TypeScriptClient(c *config.Config) Files {
	files := Files{"react.ts": []byte(Marker + `export * from "./client/react.js";` + "\n")}
	names, _ := fs.Glob(library, "client/*.ts") // the pattern is valid
	for _, name := range names {
		source, _ := library.ReadFile(name) // it is embedded
		files[name] = append([]byte(Marker), source...)
	}
	var roomModels []schema.Model
	if c.Rooms {
		roomModels = rooms.Models()
		files["rooms.ts"] = render("models.ts", typeScriptFuncs, &config.Config{Models: roomModels, Enums: enumsOf(roomModels)})
	}
	files["game.ts"] = render("game.ts", typeScriptFuncs, struct {
		*config.Config
		Systems    []string
		RoomModels []schema.Model
	}{c, systemNames(c), roomModels})
	return files
}

// enumsOf returns the enums that are the types of these models' fields.
func enumsOf(models []schema.Model) (enums []abitype.Type) {
	for _, model := range models {
		for _, field := range model.Fields {
			isListed := func(t abitype.Type) bool { return t.Name == field.Type.Name }
			if field.Type.Kind == abitype.Enum && !slices.ContainsFunc(enums, isListed) {
				enums = append(enums, field.Type)
			}
		}
	}
	return enums
}
