package project_test

import (
	"testing"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/world/genesis"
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

func TestAMigrationWithNothingToChangeTakesTheDefaultBackFromAnotherProject(t *testing.T) {
	t.Parallel()
	s := newStage(t, tatami.Config{})
	other := s.checkout()
	other.target.Name = "other"
	shown := func() common.Address {
		var data struct {
			World struct{ Address common.Address }
		}
		must(0, s.devnet.Query(t.Context(), "{world {address}}", nil, &data))
		return data.World.Address
	}
	ours := s.migrate().Address
	if theirs := other.migrate().Address; shown() != theirs {
		t.Fatalf("the index shows %s, and %s was migrated last", shown(), theirs)
	}
	must(0, s.devnet.Client().Client().CallContext(t.Context(), nil, "anvil_mine", 400))
	if s.migrate("select world game"); shown() != ours {
		t.Errorf("the index shows %s, and the project's commands use %s", shown(), ours)
	}
	s.target.World = genesis.World
	s.warns("show the genesis world only until there is another")
}
