//go:build !cgo

package resign

// Pays says whether signing again is faster than recovering, in this build.
const Pays = true
