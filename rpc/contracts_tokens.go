package rpc

import (
	"context"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/internal/artifacts"
)

// maxBalanceReads bounds the balances that are asked for in one request.
const maxBalanceReads = 1000

type tokenBalances struct {
	Balances  []artifacts.Balance `json:"balances"`
	Truncated bool                `json:"truncated"`
}

// TokenBalances asks each token that Contracts lists, so it finds a balance that no event announced, as from a cheat.
func (t tatamiLists) TokenBalances(ctx context.Context, holder common.Address) (*tokenBalances, error) {
	return runJob(ctx, t.s, func(job *job) (*tokenBalances, error) {
		chain := t.s.node.Freeze()
		list, err := t.contracts(job.ctx, chain)
		if err != nil {
			return nil, err
		}
		held, reads := &tokenBalances{[]artifacts.Balance{}, list.Truncated}, 0
		for _, c := range list.Contracts {
			holdings, err := artifacts.Holdings(job.ctx, t.s.node, c.Address, c.Standard, holder, maxBalanceReads-reads)
			if err != nil {
				return nil, err
			}
			for _, holding := range holdings {
				if reads++; reads > maxBalanceReads {
					held.Truncated = true
					return held, nil
				}
				balance, err := holding.Balance(job.ctx, chain)
				if err != nil {
					return nil, err
				}
				if balance != nil {
					held.Balances = append(held.Balances, *balance)
				}
			}
		}
		return held, nil
	})
}
