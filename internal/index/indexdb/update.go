package indexdb

import (
	"slices"

	"github.com/ethereum/go-ethereum/common"
)

// Update is what one commit changed, in all worlds. It is shared, and must not be modified.
type Update struct {
	Block Block
	// Rewound says that blocks were undone. Declared says that worlds, models, systems or rights changed.
	Rewound, Declared bool
	// Models names those whose records changed.
	Models []string
	// Entities has each entity as each transaction that touched it left it, or as the rewind did.
	Entities   []InWorld[*Entity]
	Events     []InWorld[*Event]
	Registered []InWorld[*Model]

	before, after catalog
}

// InWorld is something that happened in a world.
type InWorld[T any] struct {
	World common.Address
	Item  T
}

// Concerns reports whether a choice of world picks this one, either before the update or after it. See [DB.Read].
func (u *Update) Concerns(choice string, world common.Address) bool {
	return slices.ContainsFunc([]catalog{u.before, u.after}, func(c catalog) bool {
		w, err := c.choose(choice)
		return err == nil && w.Address == world
	})
}

func (u *Update) addModel(name string) {
	if !slices.Contains(u.Models, name) {
		u.Models = append(u.Models, name)
	}
}
