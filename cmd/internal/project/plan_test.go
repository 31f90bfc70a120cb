package project_test

import (
	"testing"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/world/client"
)

func TestAStrangersRoomsAreGrantedNothing(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), newStage(t, tatami.Config{})
	world := must(s.target.Client.SpawnWorld(ctx, "open"))
	must(world.Send(ctx, "setRegistrationOpen", true))
	squatter := client.RoomsSystem()
	squatter.Writes = nil
	must(0, world.Client().As(s.devnet.Transactor(1)).World(world.Address).Install(ctx, nil, []client.SystemSpec{squatter}))

	s.edit("[world]", "[world]\nrooms = true")
	s.target.World = world.Address
	s.refused("system rooms belongs to someone else")
	_, err := world.Client().DeployWorld(ctx, "open")
	wantError(t, err, "system rooms belongs to someone else")
}
