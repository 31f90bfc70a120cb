package world

import (
	"sync"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/solidity"
)

// BaseClass returns the code at the address of every system and every world. IBase.sol documents it.
func BaseClass() *executor.Class { return baseClass() }

var baseClass = sync.OnceValue(func() *executor.Class {
	return executor.NewTwin("Base", solidity.Base.Code(),
		executor.Func("world()", addressGetter(slotWorld)),
		executor.Func("upgrade(address)", upgrade),
		executor.Fallback(forward).Payable(),
	)
})

func upgrade(f *frame, in args) []byte {
	class := in.Address(0)
	requireWorld(f)
	requireClass(f, class)
	f.Store(slotClass, word(class))
	f.Log(nil, eventUpgraded, word(class))
	return nil
}

func forward(f *frame, _ args) []byte {
	class := loadAddress(f, slotClass)
	if len(f.Code(class)) == 0 { // a call to no code would succeed
		f.Revert(errInvalidClass.Encode(class))
	}
	return f.DelegateCall(class, f.Input())
}
