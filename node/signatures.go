package node

import (
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/node/internal/trie"
)

// signature is r, s and v.
type signature = [crypto.SignatureLength]byte

// signers holds the signer of each impersonated signature, by the signature's hash.
type signers struct{ trie.Map[common.Address] }

func (s signers) with(signature []byte, signer common.Address) signers {
	return signers{s.Put(crypto.Keccak256Hash(signature), signer)}
}

// withRecorded adds the entries of a ruleChoice's Signatures.
func (s signers) withRecorded(entries string) signers {
	for entry := range slices.Chunk([]byte(entries), crypto.SignatureLength+common.AddressLength) {
		s = s.with(entry[:min(len(entry), crypto.SignatureLength)], common.BytesToAddress(entry))
	}
	return s
}

// ImpersonateSignature has a signature count as an address's, whatever was signed:
// the 65 bytes of r, s and v. That holds for the ecrecover precompile, and for an
// EIP-7702 authorization from which no signer can be recovered, whose v is 27 or 28.
// It lasts until the node closes. Blocks that used it replay with it for good.
func (n *Node) ImpersonateSignature(signature []byte, address common.Address) error {
	if len(signature) != crypto.SignatureLength {
		return invalid("a signature has %d bytes (r, s and v), not %d", crypto.SignatureLength, len(signature))
	}
	return n.set(func(d *draft) { d.rules = d.rules.withSigners(d.rules.signers.with(signature, address)) })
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
func (r *run) signerOf(s signature) (common.Address, bool) {
	signer := r.rules.signers.Get(crypto.Keccak256Hash(s[:]))
	if signer == nil {
		return common.Address{}, false
	}
	if r.recovered == nil {
		r.recovered = make(map[signature]common.Address)
	}
	r.recovered[s] = *signer
	return *signer, true
}

// recording returns the rules of a block that used these signatures. Only those
// are stored with it, so a block's size does not grow with all that are impersonated.
func (r *rules) recording(used map[signature]common.Address) *rules {
	entries := make([]string, 0, len(used))
	for s, signer := range used {
		entries = append(entries, string(s[:])+string(signer[:]))
	}
	slices.Sort(entries)
	other := *r
	other.Signatures = strings.Join(entries, "")
	return &other
}
