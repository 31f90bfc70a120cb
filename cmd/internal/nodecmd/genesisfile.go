package nodecmd

import (
	"encoding/json"
	"errors"
	"os"
	"strings"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/internal/jsonfile"
	"github.com/tatami/tatami/node"
)

// genesisFile is what Tatami takes from a genesis.json. go-ethereum's own type for the file insists on members that
// anvil does not ask for, such as difficulty.
type genesisFile struct {
	Config *struct {
		ChainID jsonfile.Uint64 `json:"chainId"`
	} `json:"config"`
	Alloc     jsonfile.Accounts[jsonfile.Word] `json:"alloc"`
	Timestamp *jsonfile.Uint64                 `json:"timestamp"`
	Number    *jsonfile.Uint64                 `json:"number"`
	GasLimit  *jsonfile.Uint64                 `json:"gasLimit"`
	BaseFee   *jsonfile.Uint256                `json:"baseFeePerGas"`
	Coinbase  *jsonfile.Address                `json:"coinbase"`
}

// readGenesisFile returns the chain that a genesis.json describes.
func readGenesisFile(path string) (chain node.Config, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return chain, err
	}
	var file genesisFile
	if err := jsonfile.Unmarshal(data, &file); err != nil {
		return chain, err
	}
	if file.Alloc == nil {
		err = file.checkWithoutAlloc(data)
	} else {
		err = file.Alloc.Check(data, "alloc")
	}
	if err != nil {
		return chain, err
	}
	chain = node.Config{Alloc: file.Alloc.Alloc(), Timestamp: (*uint64)(file.Timestamp), BaseFee: file.BaseFee.Big()}
	if file.Config != nil {
		chain.ChainID = uint64(file.Config.ChainID)
	}
	if file.Number != nil {
		chain.Number = uint64(*file.Number)
	}
	if file.Coinbase != nil {
		chain.Coinbase = common.Address(*file.Coinbase)
	}
	// A file's gas limit is that of its first block, which real miners then raise: mainnet's is 5,000.
	if file.GasLimit != nil && *file.GasLimit > node.DefaultGasLimit {
		chain.GasLimit = uint64(*file.GasLimit)
	}
	return chain, nil
}

// checkWithoutAlloc refuses a file that sets nothing, or that may have its accounts under another name.
func (f *genesisFile) checkWithoutAlloc(data []byte) error {
	var members map[string]json.RawMessage
	if err := jsonfile.Unmarshal(data, &members); err != nil {
		return err
	}
	for name, value := range members {
		if value[0] == '{' && !strings.EqualFold(name, "config") {
			return jsonfile.ErrorAt(data, errors.New(`a genesis file has no such member: its accounts belong in "alloc"`), name)
		}
	}
	if f.Config == nil && f.Timestamp == nil && f.Number == nil && f.GasLimit == nil && f.BaseFee == nil && f.Coinbase == nil {
		return errors.New(`not a genesis file: it has neither "alloc" nor "config"`)
	}
	return nil
}
