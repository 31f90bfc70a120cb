package artifacts

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/abitype"
)

const tokenReadGas = 1_000_000

// Holding is a balance that an account may have: of a token, or of one id of an ERC-1155.
type Holding struct {
	token, holder common.Address
	standard      *standard
	id            *big.Int // nil but for ERC-1155
}

// Balance is what an account holds of a token. The symbol comes from the chain, so it may hold any character.
type Balance struct {
	Token    common.Address `json:"token"`
	Standard string         `json:"standard"`
	ID       *hexutil.Big   `json:"id,omitempty"`
	Amount   *hexutil.Big   `json:"amount"`
	Symbol   string         `json:"symbol,omitempty"`
	Decimals *big.Int       `json:"decimals,omitempty"`
}

// Holdings returns what a holder may have of a contract with an [Account.Standard], which is nothing if that is empty.
// An ERC-1155's ids are those that its events say the holder was given. On a fork, only its own blocks are searched.
// The search ends once it has found more than most ids.
func Holdings(ctx context.Context, chain *node.Node, token common.Address, standardName string, holder common.Address, most int) ([]Holding, error) {
	i := slices.IndexFunc(standards(), func(s *standard) bool { return s.name == standardName })
	if i < 0 {
		return nil, nil
	}
	whole := Holding{token: token, holder: holder, standard: standards()[i]}
	if standardName != "ERC1155" {
		return []Holding{whole}, nil
	}
	const toTopic = 3 // in TransferSingle and TransferBatch
	query := node.LogQuery{From: node.AtNumber(0), To: node.Latest, Addresses: []common.Address{token}}
	query.Topics = append(make([][]common.Hash, toTopic), []common.Hash{common.BytesToHash(holder[:])})
	if fork := chain.Info().Fork; fork != nil {
		query.From = node.AtNumber(fork.Number + 1)
	}
	ids := map[common.Hash]bool{}
	err := chain.VisitLogs(ctx, query, func(_ uint64, logs []*types.Log) bool {
		for _, log := range logs {
			for _, id := range whole.standard.idsIn(log) {
				ids[common.BigToHash(id)] = true
			}
		}
		return len(ids) <= most
	})
	var holdings []Holding
	for _, id := range slices.SortedFunc(maps.Keys(ids), common.Hash.Cmp) {
		whole.id = id.Big()
		holdings = append(holdings, whole)
	}
	return holdings, err
}

// idsIn returns the ids that an ERC-1155's log moves.
func (s *standard) idsIn(log *types.Log) (ids []*big.Int) {
	const idInput = 3
	switch event, values, _ := abitype.DecodeLog(s.abi.parsed().Events, log.Topics, log.Data); event.Name {
	case "TransferSingle":
		ids = append(ids, values[idInput].(*big.Int))
	case "TransferBatch":
		for _, id := range values[idInput].([]abitype.Value) {
			ids = append(ids, id.(*big.Int))
		}
	}
	return ids
}

// Balance returns nil if it is zero, or if the token will not say.
func (h Holding) Balance(ctx context.Context, chain Chain) (*Balance, error) {
	args := []any{h.holder}
	if h.id != nil {
		args = append(args, h.id)
	}
	value, err := h.read(ctx, chain, "balanceOf", args...)
	amount, _ := value.(*big.Int)
	if amount == nil || amount.Sign() == 0 {
		return nil, err
	}
	b := &Balance{Token: h.token, Standard: h.standard.name, ID: (*hexutil.Big)(h.id), Amount: (*hexutil.Big)(amount)}
	symbol, symbolErr := h.read(ctx, chain, "symbol")
	if text, ok := symbol.(string); ok {
		b.Symbol = fmt.Sprintf("%.32s", text)
	}
	decimals, decimalsErr := h.read(ctx, chain, "decimals")
	b.Decimals, _ = decimals.(*big.Int)
	return b, errors.Join(symbolErr, decimalsErr)
}

// read returns a view's one output. It returns nil if the standard has no such view, or the token fails to answer it.
func (h Holding) read(ctx context.Context, chain Chain, name string, args ...any) (abitype.Value, error) {
	functions := h.standard.abi.parsed().Functions
	i := slices.IndexFunc(functions, func(f abitype.Entry) bool { return f.Name == name })
	if i < 0 {
		return nil, nil
	}
	input, err := functions[i].Encode(args...)
	if err != nil {
		return nil, err
	}
	output, err := chain.Call(Quietly(ctx), node.Request{To: &h.token, Gas: new(uint64(tokenReadGas)), Data: input}, node.Latest, node.Overrides{})
	if err != nil && !errors.As(err, new(*node.RevertError)) && !errors.As(err, new(*node.HaltError)) {
		return nil, err
	}
	if values, misfit := abitype.Unpack(functions[i].Outputs, output); err == nil && misfit == nil {
		return values[0], nil
	}
	return nil, nil
}
