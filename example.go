package tatami

import (
	"context"
	"errors"
	"fmt"

	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/example"
)

// DeployExample deploys the game of package [example] through [Devnet.World]. A world that has a system named
// "actions" is left as it is, so a resumed chain keeps whatever has been made of the game since.
func (d *Devnet) DeployExample(ctx context.Context) error {
	actions := example.System()
	_, err := d.World().System(ctx, actions.Name)
	if errors.Is(err, client.ErrNotFound) {
		err = d.install(ctx, example.Models(), []client.SystemSpec{actions})
	}
	if err != nil {
		return fmt.Errorf("deploying the example from account 0: %w", err)
	}
	return nil
}
