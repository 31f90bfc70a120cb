package node

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/consensus/misc/eip4844"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/executor"
)

// Hardfork names the protocol rules of a chain.
type Hardfork string

// The hardforks. The two after Osaka change only how many blobs a block holds.
const (
	London   Hardfork = "london"
	Paris    Hardfork = "paris"
	Shanghai Hardfork = "shanghai"
	Cancun   Hardfork = "cancun"
	Prague   Hardfork = "prague"
	Osaka    Hardfork = "osaka"
	BPO1     Hardfork = "bpo1"
	BPO2     Hardfork = "bpo2"
)

var hardforks = []Hardfork{London, Paris, Shanghai, Cancun, Prague, Osaka, BPO1, BPO2}

// hardforkAliases are other names for the same rules. The two glaciers only put off proof of work's difficulty bomb.
var hardforkAliases = map[Hardfork]Hardfork{"latest": Osaka, "merge": Paris, "arrowglacier": London, "grayglacier": London}

// ParseHardfork returns the hardfork of that name, in any case. "latest" is
// Osaka, "merge" is Paris, and "arrowGlacier" and "grayGlacier" are London.
func ParseHardfork(name string) (Hardfork, error) {
	fork := Hardfork(strings.ToLower(name))
	if fork = cmp.Or(hardforkAliases[fork], fork); !slices.Contains(hardforks, fork) {
		return "", invalid("hardfork %q is not supported: use one of %v", name, hardforks)
	}
	return fork, nil
}

// Before reports whether f came earlier than other. It is false if ParseHardfork
// does not know f, as when f is empty.
func (f Hardfork) Before(other Hardfork) bool {
	index := slices.Index(hardforks, f)
	if index < 0 {
		parsed, err := ParseHardfork(string(f))
		return err == nil && parsed.Before(other)
	}
	return index < slices.Index(hardforks, other)
}

// ruleChoice is all that decides how a block runs, beyond its header and its
// starting state. Each block keeps its own, so that a replay is exact.
type ruleChoice struct {
	ChainID  uint64
	Hardfork Hardfork
	Engine   executor.Engine
	Free     bool // nobody pays for gas

	CodeSizeLimit uint64 // as in executor.Limits
	MemoryLimit   uint64
	// Signatures are the impersonated signatures that the block used, end to end.
	// It is a string so that choices can be compared.
	Signatures string
	Twins      uint64 // see executor.Executor.Twins

	signers signers // all that are impersonated; it is not stored
}

func (c ruleChoice) limits() executor.Limits {
	return executor.Limits{CodeSize: c.CodeSizeLimit, Memory: c.MemoryLimit}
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
		if choice.Hardfork.Before(fork) {
			return nil
		}
		return new(uint64)
	}
	chain := &params.ChainConfig{
		ChainID:        new(big.Int).SetUint64(choice.ChainID),
		HomesteadBlock: zero, EIP150Block: zero, EIP155Block: zero, EIP158Block: zero,
		ByzantiumBlock: zero, ConstantinopleBlock: zero, PetersburgBlock: zero, IstanbulBlock: zero,
		MuirGlacierBlock: zero, BerlinBlock: zero, LondonBlock: zero, ArrowGlacierBlock: zero,
		GrayGlacierBlock: zero,
		ShanghaiTime:     since(Shanghai), CancunTime: since(Cancun), PragueTime: since(Prague),
		OsakaTime: since(Osaka), BPO1Time: since(BPO1), BPO2Time: since(BPO2),
		BlobScheduleConfig: &params.BlobScheduleConfig{
			Cancun: params.DefaultCancunBlobConfig, Prague: params.DefaultPragueBlobConfig,
			BPO1: params.DefaultBPO1BlobConfig, BPO2: params.DefaultBPO2BlobConfig,
		},
	}
	merged := !choice.Hardfork.Before(Paris)
	if merged {
		chain.TerminalTotalDifficulty = zero
	}
	choice.signers = choice.signers.with([]byte(choice.Signatures))
	return &rules{choice, chain.Rules(zero, merged, 0), chain, types.LatestSigner(chain)}
}

func (r *rules) checkInitCode(code []byte) error { return r.limits().CheckInitCode(r.Rules, code) }

func (r *rules) maxBlobGas() uint64 { return eip4844.MaxBlobGasPerBlock(r.chain, 0) }
