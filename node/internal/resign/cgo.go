//go:build cgo

package resign

// Pays says whether signing again is faster than recovering, in this build. libsecp256k1 recovers as fast.
const Pays = false
