package client

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
)

// ErrFeeLimit is in the error for a transaction that cannot be mined within [Client.MaxFee].
var ErrFeeLimit = errors.New("gas is too dear")

// Fees are what a transaction offers for a unit of gas, in wei.
type Fees struct {
	// Max is the most that it pays. Tip is the part that goes to the block's maker, and is nil for a legacy transaction.
	Max, Tip *big.Int
}

// Price returns what a unit of gas costs under a base fee, which may be nil.
func (f Fees) Price(baseFee *big.Int) *big.Int {
	if f.Tip == nil || baseFee == nil {
		return f.Max
	}
	return least(f.Max, new(big.Int).Add(baseFee, f.Tip))
}

func feesOf(tx *types.Transaction) Fees {
	if tx.Type() == types.LegacyTxType {
		return Fees{Max: tx.GasPrice()}
	}
	return Fees{tx.GasFeeCap(), tx.GasTipCap()}
}

// Fees returns what the client offers after a block. It fails if the base fee is above [Client.MaxFee].
func (c *Client) Fees(ctx context.Context, head *types.Header) (Fees, error) {
	if c.MaxFee != nil && head.BaseFee != nil && head.BaseFee.Cmp(c.MaxFee) > 0 {
		return Fees{}, fmt.Errorf("%w: the base fee is %s, and the most that may be paid is %s", ErrFeeLimit, gwei(head.BaseFee), gwei(c.MaxFee))
	}
	return c.marketFees(ctx, head)
}

func (c *Client) marketFees(ctx context.Context, head *types.Header) (fees Fees, err error) {
	if fees.Max = c.signer.GasPrice; fees.Max != nil || head.BaseFee == nil {
		if fees.Max == nil {
			fees.Max, err = c.backend.SuggestGasPrice(ctx)
		}
		return Fees{Max: least(fees.Max, c.MaxFee)}, err
	}
	if fees.Tip = c.signer.GasTipCap; fees.Tip == nil {
		if fees.Tip, err = c.backend.SuggestGasTipCap(ctx); err != nil {
			return fees, err
		}
	}
	if c.MaxPriorityFee != nil { // a replacement must offer a higher tip, so room is left for two
		fees.Tip = least(fees.Tip, percent(c.MaxPriorityFee, 75))
	}
	if fees.Max = c.signer.GasFeeCap; fees.Max == nil {
		fees.Max = new(big.Int).Add(fees.Tip, new(big.Int).Lsh(head.BaseFee, 1))
	}
	fees.Max = least(fees.Max, c.MaxFee)
	return Fees{fees.Max, least(fees.Tip, fees.Max)}, nil
}

// feeLimit returns the most that a transaction may come to offer, given its first offer.
func (c *Client) feeLimit(first Fees) *big.Int {
	switch {
	case c.signer.GasPrice != nil || c.signer.GasFeeCap != nil:
		return first.Max
	case c.MaxFee != nil:
		return c.MaxFee
	}
	return percent(first.Max, 1000)
}

// outbid returns fees with which a node takes a transaction in place of one that offers old, and that are no lower
// than the market's. It reports false if the limits leave no room.
func (c *Client) outbid(old, market Fees, limit *big.Int) (Fees, bool) {
	raise := func(old, market, limit *big.Int) (*big.Int, bool) {
		needed := new(big.Int).Add(percent(old, 113), big.NewInt(1)) // nodes ask for 10% or 12.5% more
		offer := least(slices.MaxFunc([]*big.Int{needed, market}, (*big.Int).Cmp), limit)
		return offer, offer.Cmp(needed) >= 0
	}
	fee, ok := raise(old.Max, market.Max, limit)
	if old.Tip == nil || market.Tip == nil || !ok {
		return Fees{Max: fee}, ok
	}
	tip, ok := raise(old.Tip, market.Tip, least(fee, c.MaxPriorityFee))
	return Fees{fee, tip}, ok
}

// least returns the lower of a value and a limit, which may be nil.
func least(value, limit *big.Int) *big.Int {
	if value != nil && limit != nil && limit.Cmp(value) < 0 {
		return limit
	}
	return value
}

func percent(n *big.Int, rate int64) *big.Int {
	product := new(big.Int).Mul(n, big.NewInt(rate))
	return product.Div(product, big.NewInt(100))
}

func gwei(wei *big.Int) string {
	text := new(big.Rat).SetFrac(wei, big.NewInt(params.GWei)).FloatString(9)
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".") + " gwei"
}
