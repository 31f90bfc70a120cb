// Package node is the chain: pool, miner, clock, blocks, state, snapshots, store
// and event feed. It knows no world and no HTTP.
//
// Everything that can change is one immutable value, the view. A reader loads
// the current view and works on it for as long as it likes. A writer takes the
// one write lock, changes a copy, stores it if there is a store, and publishes
// it; if any step fails, nothing has changed. A snapshot keeps a view's chain
// state, and revert, reset, rollback and load only publish a different one.
//
//	readers                                 the one writer
//	   | one atomic load                       | lock, and copy the view
//	   v                                       v
//	+- view ------------------+             +- draft -----------------+
//	| chain state             |   publish   | the change is made here |
//	|   blocks, state, clock, | <---------- | and stored; on an error |
//	|   next block, pool      |             | the draft is dropped    |
//	| settings                |             +-------------------------+
//	|   mining, impersonation |
//	|   snapshots ------------+--> snapshot 2 --> snapshot 1
//	+-------------------------+    each keeps an earlier chain state
//
// The newest blocks are in memory, and older ones on disk. So a read of a block,
// a transaction or an old state takes a context, and can fail.
//
// A fork's state is only what it has changed; the rest is its origin's, a remote chain that it reads through a cache.
// The lock is never held across the network: a write that misses the cache is dropped, and made again after the fetch.
//
// All methods of Node are safe for concurrent use. The blocks, transactions,
// receipts and logs that they return are shared and must not be modified.
package node
