// Package example is the game that `tatami --example` deploys. A player spawns, then moves about a grid until
// the moves run out.
package example

import (
	_ "embed"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/schema"
)

//go:embed Actions.json
var actionsJSON []byte

// Actions is the game's one system, compiled from Actions.sol. It writes both models.
var Actions = executor.NewArtifact(actionsJSON)

// System returns [Actions] for [client.World.Install], under the name "actions".
func System() client.SystemSpec {
	return client.SystemSpec{Name: "actions", Code: Actions.Code(), ABI: Actions.ABIJSON(), Writes: []string{"Position", "Moves"}}
}

// Models returns the game's models, Position and Moves.
func Models() []schema.Model {
	player := []abitype.Member{{Name: "player", Type: abitype.Type{Kind: abitype.Address}}}
	coordinate := abitype.Type{Kind: abitype.Uint, Size: 4}
	vec2 := abitype.Type{Kind: abitype.Struct, Name: "Vec2", Members: []abitype.Member{{Name: "x", Type: coordinate}, {Name: "y", Type: coordinate}}}
	direction := abitype.Type{Kind: abitype.Enum, Name: "Direction", Variants: []string{"None", "Left", "Right", "Up", "Down"}}
	return []schema.Model{
		{Name: "Position", Keys: player, Fields: []abitype.Member{{Name: "vec", Type: vec2}}},
		{Name: "Moves", Keys: player, Fields: []abitype.Member{
			{Name: "remaining", Type: abitype.Type{Kind: abitype.Uint, Size: 1}},
			{Name: "last_direction", Type: direction},
		}},
	}
}
