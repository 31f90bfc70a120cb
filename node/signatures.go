package node

import (
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/node/internal/trie"
)

// impersonatedSignature is a signature's r, s and v, and then the address that counts as its signer.
type impersonatedSignature [crypto.SignatureLength + common.AddressLength]byte

// signers holds the impersonated signatures, by the hash of the signature alone.
type signers struct {
	trie.Map[impersonatedSignature]
}

// with adds impersonated signatures that lie end to end. It ignores a part of one at the end.
func (s signers) with(entries []byte) signers {
	for entry := range slices.Chunk(entries, len(impersonatedSignature{})) {
		if len(entry) == len(impersonatedSignature{}) {
			s.Map = s.Put(crypto.Keccak256Hash(entry[:crypto.SignatureLength]), impersonatedSignature(entry))
		}
	}
	return s
}

// bytes is the inverse of with.
func (s signers) bytes() (entries []byte) {
	for entry := range s.Values {
		entries = append(entries, entry[:]...)
	}
	return entries
}

// ImpersonateSignature has a signature count as an address's, whatever was signed:
// the 65 bytes of r, s and v. That holds for the ecrecover precompile, and for an
// EIP-7702 authorization from which no signer can be recovered, whose v is 27 or 28.
// A block that used it always replays with it.
func (n *Node) ImpersonateSignature(signature []byte, address common.Address) error {
	if len(signature) != crypto.SignatureLength {
		return invalid("a signature has %d bytes (r, s and v), not %d", crypto.SignatureLength, len(signature))
	}
	return n.set(func(d *draft) {
		d.rules = d.rules.withSigners(d.rules.signers.with(slices.Concat(signature, address[:])))
	})
}

// withSigners returns rules that impersonate these signatures, and no others.
func (r *rules) withSigners(s signers) *rules {
	if r.signers == s {
		return r
	}
	other := *r
	other.signers, other.Signatures = s, ""
	return &other
}

// signerOf is the run's executor.Impersonator.
func (r *run) signerOf(signature [crypto.SignatureLength]byte) (common.Address, bool) {
	entry := r.rules.signers.Get(crypto.Keccak256Hash(signature[:]))
	if entry == nil {
		return common.Address{}, false
	}
	r.recovered = r.recovered.with(entry[:])
	return common.Address(entry[crypto.SignatureLength:]), true
}

// recording returns the rules of a block that used these signatures. Only those
// are stored with it, so a block's size does not grow with all that are impersonated.
func (r *rules) recording(used signers) *rules {
	other := *r
	other.signers, other.Signatures = used, string(used.bytes())
	return &other
}
