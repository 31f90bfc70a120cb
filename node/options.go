package node

// Options change how the node treats the requests of one caller. The zero value behaves as anvil does.
type Options struct {
	// RisingTime puts each block at least a second after its parent, and the clock runs on from there. A next
	// timestamp that equals the last block's is refused.
	RisingTime bool
	// RefuseWaiting refuses, under automine, a transaction that would wait behind a gap in its sender's nonces.
	RefuseWaiting bool
	// FundCalls answers a call or an estimate from an account that cannot pay for it, as if it could.
	FundCalls bool
}

// With returns a handle on the same chain whose methods follow options. Closing any handle closes them all.
func (n *Node) With(options Options) *Node { return &Node{n.shared, options} }
