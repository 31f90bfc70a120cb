package world

import (
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/executor"
)

// A blob is data kept as contract code: a STOP, then the data.
const maxBlobSize = params.MaxCodeSize - 1

// writeBlob creates a blob, and stores its address.
func writeBlob(f *frame, at slot, data []byte) {
	blob, ok := f.Create(executor.CreationCode(append([]byte{byte(vm.STOP)}, data...)), nil)
	if !ok {
		f.Revert(errCreationFailed.Encode())
	}
	f.Store(at, word(blob))
}

// readBlob returns the data of the blob whose address is stored at a slot.
func readBlob(f *frame, at slot) []byte {
	code := f.Code(loadAddress(f, at))
	return code[min(len(code), 1):]
}
