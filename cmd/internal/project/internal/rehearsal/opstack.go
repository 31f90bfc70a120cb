package rehearsal

import (
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/executor"
)

// gasPriceOracle is the contract with which every OP Stack chain prices what it charges beside gas.
var gasPriceOracle = common.HexToAddress("0x420000000000000000000000000000000000000F")

var (
	sigGetL1Fee       = executor.Sig("getL1Fee(bytes)")
	sigGetOperatorFee = executor.Sig("getOperatorFee(uint256)")
)

// RollupFee returns what an OP Stack chain charges for a transaction beside its gas: the fee for publishing it on
// Ethereum, and the operator's fee. On any other chain it is zero.
func (c *Chain) RollupFee(unsigned *types.Transaction) (*big.Int, error) {
	fee := new(big.Int)
	if c.state.GetCodeSize(gasPriceOracle) == 0 {
		return fee, c.state.Error()
	}
	encoded, err := unsigned.MarshalBinary()
	if err != nil {
		return nil, err
	}
	for _, input := range [][]byte{sigGetL1Fee.Encode(encoded), sigGetOperatorFee.Encode(unsigned.Gas())} {
		result, err := c.call(gasPriceOracle, input)
		if err != nil {
			return nil, err
		}
		if len(result.output) == common.HashLength { // before the Isthmus upgrade, the second call reverts
			fee.Add(fee, new(big.Int).SetBytes(result.output))
		}
	}
	return fee, nil
}
