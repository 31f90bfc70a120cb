// Package tatami runs an Ethereum devnet, with a game world in its genesis, inside a Go program.
//
// [New] wires the executor, the chain and the JSON-RPC server into a [Devnet]; [ForTest] does the same and
// closes it when the test ends. A devnet opens no port until [Devnet.Listen] and shares no state with any
// other, so each parallel test can have its own. [Devnet.Client] is an ordinary go-ethereum client, and the
// dev controls (snapshots, time, mining, impersonation, setting state) are plain methods.
//
// Every method of a Devnet is safe for concurrent use. Whoever makes a Devnet closes it.
package tatami
