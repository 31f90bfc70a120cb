package system

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
)

// OnlySystems reverts unless the caller is one of the world's systems that have these names.
func (c *Context) OnlySystems(names ...string) {
	isCaller := func(name string) bool { return c.findSystem(name) == c.Caller() }
	if c.Caller() == (common.Address{}) || !slices.ContainsFunc(names, isCaller) {
		c.Fail(fmt.Sprintf("%s.%s is only for the systems %s", c.system.name, c.function.name, strings.Join(names, ", ")))
	}
}
