package display

import (
	"context"

	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/world/client"
)

// RegisteredName returns the name of the model that a call to registerModel registered.
func RegisteredName(ctx context.Context, decoder *client.Decoder, logs []*types.Log) string {
	for _, log := range logs {
		if event, _ := decoder.Log(ctx, log); event.Name == "ModelRegistered" {
			name, _ := event.Value("name").(string)
			return name
		}
	}
	return ""
}
