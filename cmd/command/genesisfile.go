package command

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/big"
	"os"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/math"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/node"
)

// readGenesisFile returns the chain that a genesis.json describes. go-ethereum's own type for the file insists on
// fields that anvil does not ask for, such as difficulty.
func readGenesisFile(path string) (node.Config, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return node.Config{}, err
	}
	var file struct {
		Config struct {
			ChainID math.HexOrDecimal64 `json:"chainId"`
		} `json:"config"`
		Alloc     types.GenesisAlloc    `json:"alloc"`
		Timestamp *math.HexOrDecimal64  `json:"timestamp"`
		Number    math.HexOrDecimal64   `json:"number"`
		GasLimit  math.HexOrDecimal64   `json:"gasLimit"`
		BaseFee   *math.HexOrDecimal256 `json:"baseFeePerGas"`
		Coinbase  common.Address        `json:"coinbase"`
	}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &file); err != nil {
		return node.Config{}, err
	}
	if file.Alloc == nil {
		return node.Config{}, errors.New(`not a genesis file: it has no "alloc"`)
	}
	return node.Config{
		ChainID:   uint64(file.Config.ChainID),
		Alloc:     file.Alloc,
		Timestamp: (*uint64)(file.Timestamp),
		Number:    uint64(file.Number),
		GasLimit:  uint64(file.GasLimit),
		BaseFee:   (*big.Int)(file.BaseFee),
		Coinbase:  file.Coinbase,
	}, nil
}
