package node

import (
	"cmp"
	"maps"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
)

// Overrides change the state and the block that a call sees. The zero value
// changes nothing, and neither does a nil field below it.
type Overrides struct {
	State map[common.Address]AccountOverride
	Block BlockOverride
}

// AccountOverride changes one account.
type AccountOverride struct {
	Nonce            *uint64
	Code             *[]byte
	Balance          *big.Int
	State            map[common.Hash]common.Hash // its whole storage
	StateDiff        map[common.Hash]common.Hash // some of its slots
	MovePrecompileTo *common.Address
}

// BlockOverride changes the block.
type BlockOverride struct {
	Number, Time, GasLimit           *uint64
	Coinbase                         *common.Address
	PrevRandao                       *common.Hash
	Difficulty, BaseFee, BlobBaseFee *big.Int
	BlockHashes                      map[uint64]common.Hash
}

func assign[T any](to, from *T) {
	if from != nil {
		*to = *from
	}
}

func (s *blockEnv) override(o Overrides) error {
	return cmp.Or(s.overrideBlock(o.Block), s.overrideState(o.State))
}

func (s *blockEnv) overrideBlock(o BlockOverride) error {
	err := cmp.Or(checkAmount("base fee", o.BaseFee, feeBits), checkAmount("blob base fee", o.BlobBaseFee, feeBits), checkAmount("difficulty", o.Difficulty, 256))
	if err != nil {
		return err
	}
	h := new(types.Header)
	*h = *s.header
	if o.Number != nil {
		h.Number = new(big.Int).SetUint64(*o.Number)
	}
	assign(&h.Time, o.Time)
	assign(&h.GasLimit, o.GasLimit)
	assign(&h.Coinbase, o.Coinbase)
	assign(&h.MixDigest, o.PrevRandao)
	h.Difficulty, h.BaseFee = cmp.Or(o.Difficulty, h.Difficulty), cmp.Or(o.BaseFee, h.BaseFee)
	s.header, s.blobFee = h, cmp.Or(o.BlobBaseFee, s.blobFee)
	if usual := s.hash; len(o.BlockHashes) > 0 {
		s.hash = func(number uint64) (common.Hash, error) {
			if hash := o.BlockHashes[number]; hash != (common.Hash{}) {
				return hash, nil
			}
			return usual(number)
		}
	}
	return nil
}

func (s *blockEnv) overrideState(overrides map[common.Address]AccountOverride) error {
	if len(overrides) == 0 {
		return nil
	}
	if err := s.need(accountKeys(slices.Collect(maps.Keys(overrides))...)); err != nil {
		return err
	}
	before, after := s.ownPrecompiles(), s.ownPrecompiles()
	moved := make(map[common.Address]bool)
	for address, o := range overrides {
		if o.State != nil && o.StateDiff != nil {
			return invalid("account %s has both state and stateDiff", address)
		}
		if err := checkAmount("balance", o.Balance, 256); err != nil {
			return err
		}
		a, err := s.account(address, nil)
		if err != nil {
			return err
		}
		assign(&a.Nonce, o.Nonce)
		if o.Balance != nil {
			a.Balance.SetFromBig(o.Balance)
		}
		if o.Code != nil {
			a.SetCode(*o.Code)
		}
		if o.State != nil {
			s.state = s.state.With(a, o.State, true)
		} else {
			s.state = s.state.With(a, o.StateDiff, false)
		}

		if (o.Code != nil || o.MovePrecompileTo != nil) && !moved[address] {
			delete(after, address)
		}
		switch to := o.MovePrecompileTo; {
		case to == nil:
		case before[address] == nil:
			return invalid("account %s is not a precompile", address)
		case *to == address:
			return &kindError{ErrPrecompileSelf, invalid("precompile %s is moved to itself", address)}
		case moved[*to]:
			return &kindError{ErrPrecompileOverlap, invalid("two precompiles are moved to %s", to)}
		default:
			after[*to], moved[*to] = before[address], true
		}
	}
	s.precompiles = after
	return nil
}
