package node

import "errors"

// automine sweeps the pool and, if automine is on, mines all that is ready. Every write ends with it. It fails if a
// transaction that came with this draft cannot run.
func (n *Node) automine(d *draft) error {
	d.pool.sweep(d.state)
	if n.options.SeparateMining && len(d.arrived) == 0 {
		return nil
	}
	for d.automine && d.pool.ready.count > 0 {
		mined, refused, err := n.mine(d, wallTime(), n.config.Order, true)
		for _, tx := range d.arrived {
			if !n.config.DisablePoolBalanceChecks {
				err = errors.Join(err, refused[tx])
			}
		}
		// Full blocks can raise the fees past a transaction's cap. Only empty ones lower them again, and under
		// automine nothing else would mine those.
		if err == nil && !mined && n.waitsForLowerFees(&d.view) {
			mined, _, err = n.mine(d, wallTime(), n.config.Order, false)
		}
		if err != nil || !mined {
			return err
		}
	}
	return nil
}

// waitsForLowerFees reports whether a ready transaction, whose offer was enough when it came, is kept out of the next
// block by fees that empty blocks will bring down to it.
func (n *Node) waitsForLowerFees(v *view) bool {
	s := n.nextEnv(v, wallTime())
	for ready := range v.ready().bySender.Values {
		tx := (*ready)[0]
		reachable := tx.GasFeeCapIntCmp(restingBaseFee) >= 0 || tx.GasFeeCapIntCmp(s.header.BaseFee) >= 0
		if len(tx.BlobHashes()) > 0 && tx.BlobGasFeeCap().Sign() == 0 {
			reachable = false
		}
		if reachable && !tx.lowOffer && tx.Gas() <= s.header.GasLimit && s.underpriced(tx) != nil {
			return true
		}
	}
	return false
}
