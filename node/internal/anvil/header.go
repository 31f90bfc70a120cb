package anvil

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/rlp"

	"github.com/tatami/tatami/internal/jsonfile"
)

type fileHeader struct {
	ParentHash  *common.Hash      `json:"parentHash" required:""`
	UncleHash   *common.Hash      `json:"sha3Uncles" required:""`
	Coinbase    *jsonfile.Address `json:"miner" required:""`
	Root        *common.Hash      `json:"stateRoot" required:""`
	TxHash      *common.Hash      `json:"transactionsRoot" required:""`
	ReceiptHash *common.Hash      `json:"receiptsRoot" required:""`
	Bloom       *types.Bloom      `json:"logsBloom" required:""`
	Difficulty  *amount           `json:"difficulty" required:""`
	Number      *quantity         `json:"number" required:""`
	GasLimit    *quantity         `json:"gasLimit" required:""`
	GasUsed     *quantity         `json:"gasUsed" required:""`
	Time        *quantity         `json:"timestamp" required:""`
	Extra       *jsonfile.Bytes   `json:"extraData" required:""`
	MixDigest   *common.Hash      `json:"mixHash" required:""`
	Nonce       *quantity         `json:"nonce" required:""`

	BaseFee          *amount      `json:"baseFeePerGas"`
	WithdrawalsHash  *common.Hash `json:"withdrawalsRoot"`
	BlobGasUsed      *quantity    `json:"blobGasUsed"`
	ExcessBlobGas    *quantity    `json:"excessBlobGas"`
	ParentBeaconRoot *common.Hash `json:"parentBeaconBlockRoot"`
	RequestsHash     *common.Hash `json:"requestsHash"`

	// The names that three of those had until November 2024.
	OmmersHash   *common.Hash      `json:"ommersHash"`
	Beneficiary  *jsonfile.Address `json:"beneficiary"`
	RequestsRoot *common.Hash      `json:"requestsRoot"`
}

func (h *fileHeader) takeOlderNames() {
	h.UncleHash, h.Coinbase = cmp.Or(h.UncleHash, h.OmmersHash), cmp.Or(h.Coinbase, h.Beneficiary)
	h.RequestsHash = cmp.Or(h.RequestsHash, h.RequestsRoot)
}

// frontier returns the members that every header has.
func (h *fileHeader) frontier() *types.Header {
	return &types.Header{
		ParentHash: *h.ParentHash, UncleHash: *h.UncleHash, Coinbase: common.Address(*h.Coinbase), Root: *h.Root,
		TxHash: *h.TxHash, ReceiptHash: *h.ReceiptHash, Bloom: *h.Bloom, Difficulty: h.Difficulty.Big(),
		Number: new(big.Int).SetUint64(uint64(*h.Number)), GasLimit: uint64(*h.GasLimit), GasUsed: uint64(*h.GasUsed),
		Time: uint64(*h.Time), Extra: *h.Extra, MixDigest: *h.MixDigest, Nonce: types.EncodeNonce(uint64(*h.Nonce)),
	}
}

// header returns a header that RLP can hold and a node can build on. anvil may write a later fork's member without an
// earlier one's, and no base fee before London: those gaps get empty values.
func (h *fileHeader) header() *types.Header {
	out := h.frontier()
	out.BaseFee, out.WithdrawalsHash = cmp.Or(h.BaseFee.Big(), new(big.Int)), h.WithdrawalsHash
	if h.BlobGasUsed != nil || h.ExcessBlobGas != nil || h.ParentBeaconRoot != nil || h.RequestsHash != nil {
		out.WithdrawalsHash = cmp.Or(h.WithdrawalsHash, &types.EmptyWithdrawalsHash)
		out.BlobGasUsed = (*uint64)(cmp.Or(h.BlobGasUsed, new(quantity)))
		out.ExcessBlobGas = (*uint64)(cmp.Or(h.ExcessBlobGas, new(quantity)))
		out.ParentBeaconRoot = h.ParentBeaconRoot
	}
	if out.RequestsHash = h.RequestsHash; h.RequestsHash != nil {
		out.ParentBeaconRoot = cmp.Or(h.ParentBeaconRoot, new(common.Hash))
	}
	return out
}

// hashes returns the hashes that anvil may have given the header. They differ only if it has a gap: today's anvil
// skips a member that is missing, and an older one wrote an empty list for a number and an empty string for a hash.
func (h *fileHeader) hashes() (today, older common.Hash) {
	const noNumber, noHash = 0xc0, 0x80
	encoded, _ := rlp.EncodeToBytes(h.frontier()) // it fails only on a negative number
	skipping, _, _ := rlp.SplitList(encoded)
	filling := slices.Clone(skipping)
	var gap []byte
	for _, member := range []struct {
		value       any
		present     bool
		placeholder byte
	}{
		{h.BaseFee.Big(), h.BaseFee != nil, noNumber},
		{h.WithdrawalsHash, h.WithdrawalsHash != nil, noHash},
		{h.BlobGasUsed, h.BlobGasUsed != nil, noNumber},
		{h.ExcessBlobGas, h.ExcessBlobGas != nil, noNumber},
		{h.ParentBeaconRoot, h.ParentBeaconRoot != nil, noHash},
		{h.RequestsHash, h.RequestsHash != nil, noHash},
	} {
		if !member.present {
			gap = append(gap, member.placeholder)
			continue
		}
		item, _ := rlp.EncodeToBytes(member.value)
		skipping, filling, gap = append(skipping, item...), slices.Concat(filling, gap, item), nil
	}
	return hashList(skipping), hashList(filling)
}

func hashList(items []byte) common.Hash {
	list, _ := rlp.EncodeToBytes([]rlp.RawValue{items})
	return crypto.Keccak256Hash(list)
}

// Era is what a header's members tell of the hardfork that its block ran under.
type Era int

// Each era lasts until the next. London and Paris look alike, and so do Prague and Osaka.
const (
	BeforeLondon Era = iota
	London
	Shanghai
	Cancun
	Prague
)

func (h *fileHeader) era() Era {
	isGenesis := *h.ParentHash == common.Hash{} // which has the members for blobs under every hardfork
	switch {
	case h.BaseFee == nil:
		return BeforeLondon
	case h.RequestsHash != nil:
		return Prague
	case h.ParentBeaconRoot != nil || h.BlobGasUsed != nil && !isGenesis:
		return Cancun
	case h.WithdrawalsHash != nil:
		return Shanghai
	}
	return London
}
