package node

import (
	"math/big"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/consensus/misc/eip1559"
	"github.com/ethereum/go-ethereum/consensus/misc/eip4844"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/executor"
)

// Hardfork names the protocol rules of a chain.
type Hardfork string

// The hardforks. The two after Osaka change only how many blobs a block holds.
const (
	Shanghai Hardfork = "shanghai"
	Cancun   Hardfork = "cancun"
	Prague   Hardfork = "prague"
	Osaka    Hardfork = "osaka"
	BPO1     Hardfork = "bpo1"
	BPO2     Hardfork = "bpo2"
)

var hardforks = []Hardfork{Shanghai, Cancun, Prague, Osaka, BPO1, BPO2}

// ParseHardfork returns the hardfork of that name, in any case. "latest" is Osaka.
func ParseHardfork(name string) (Hardfork, error) {
	fork := Hardfork(strings.ToLower(name))
	if fork == "latest" {
		return Osaka, nil
	}
	if !slices.Contains(hardforks, fork) {
		return "", invalid("hardfork %q is not supported: use one of %v", name, hardforks)
	}
	return fork, nil
}

// ruleChoice is all that decides how a block runs, beyond its header and its
// starting state. Each block keeps its own, so that a replay is exact.
type ruleChoice struct {
	ChainID  uint64
	Hardfork Hardfork
	Engine   executor.Engine
	Free     bool // nobody pays for gas
}

// rules is a ruleChoice in the forms that go-ethereum takes.
type rules struct {
	ruleChoice
	params.Rules
	chain  *params.ChainConfig
	signer types.Signer
}

func newRules(choice ruleChoice) *rules {
	zero := new(big.Int)
	since := func(fork Hardfork) *uint64 {
		if slices.Index(hardforks, fork) > slices.Index(hardforks, choice.Hardfork) {
			return nil
		}
		return new(uint64)
	}
	chain := &params.ChainConfig{
		ChainID:        new(big.Int).SetUint64(choice.ChainID),
		HomesteadBlock: zero, EIP150Block: zero, EIP155Block: zero, EIP158Block: zero,
		ByzantiumBlock: zero, ConstantinopleBlock: zero, PetersburgBlock: zero, IstanbulBlock: zero,
		MuirGlacierBlock: zero, BerlinBlock: zero, LondonBlock: zero, ArrowGlacierBlock: zero,
		GrayGlacierBlock: zero, TerminalTotalDifficulty: zero,
		ShanghaiTime: since(Shanghai), CancunTime: since(Cancun), PragueTime: since(Prague),
		OsakaTime: since(Osaka), BPO1Time: since(BPO1), BPO2Time: since(BPO2),
		BlobScheduleConfig: &params.BlobScheduleConfig{
			Cancun: params.DefaultCancunBlobConfig, Prague: params.DefaultPragueBlobConfig,
			BPO1: params.DefaultBPO1BlobConfig, BPO2: params.DefaultBPO2BlobConfig,
		},
	}
	return &rules{choice, chain.Rules(zero, true, 0), chain, types.LatestSigner(chain)}
}

// baseFeeAfter follows EIP-1559, except that a base fee of zero stays zero.
func (r *rules) baseFeeAfter(parent *types.Header) *big.Int {
	if parent.BaseFee.Sign() == 0 || parent.GasLimit < params.DefaultElasticityMultiplier {
		return parent.BaseFee
	}
	return eip1559.CalcBaseFee(r.chain, parent)
}

// blobFee is the price of blob gas in a block, and zero before Cancun.
func (r *rules) blobFee(header *types.Header) *big.Int {
	if !r.IsCancun || header.ExcessBlobGas == nil {
		return new(big.Int)
	}
	return eip4844.CalcBlobFee(r.chain, header)
}

func (r *rules) maxBlobGas() uint64 { return eip4844.MaxBlobGasPerBlock(r.chain, 0) }
