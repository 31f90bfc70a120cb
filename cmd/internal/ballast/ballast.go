// Package ballast makes the heap of the program that imports it look larger, so that Go collects less often.
//
// Without it the collector would run while the libraries initialise, and then every few hundred requests to a young
// chain. The package imports nothing, so Go initialises it before those libraries.
package ballast

// Bytes are never touched, so they take no memory themselves.
var Bytes []byte

func init() { Bytes = make([]byte, 12<<20) }
