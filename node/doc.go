// Package node is the chain: pool, miner, clock, blocks, state, snapshots, store
// and event feed. It knows no world and no HTTP.
//
// Everything that can change is one immutable value, the view. A reader loads
// the current view and works on it for as long as it likes. A writer takes the
// one write lock, changes a copy, stores it if there is a store, and publishes
// it; if any step fails, nothing has changed. A snapshot is a kept view, and
// revert, reset, rollback and load only publish a different one.
//
// All methods of Node are safe for concurrent use. The blocks, transactions,
// receipts and logs that they return are shared and must not be modified.
package node
