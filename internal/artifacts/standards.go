package artifacts

import (
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"
	"sync"
)

// Each line is a kind, a name, its inputs, and a function's outputs. An event indexes the inputs with a star. A
// function with a question mark is optional. The errors are those of ERC-6093.
const (
	erc20 = `
		view? name() string
		view? symbol() string
		view? decimals() uint8
		view totalSupply() uint256
		view balanceOf(address account) uint256
		view allowance(address owner, address spender) uint256
		nonpayable transfer(address to, uint256 value) bool
		nonpayable approve(address spender, uint256 value) bool
		nonpayable transferFrom(address from, address to, uint256 value) bool
		event Transfer(address *from, address *to, uint256 value)
		event Approval(address *owner, address *spender, uint256 value)
		error ERC20InsufficientBalance(address sender, uint256 balance, uint256 needed)
		error ERC20InvalidSender(address sender)
		error ERC20InvalidReceiver(address receiver)
		error ERC20InsufficientAllowance(address spender, uint256 allowance, uint256 needed)
		error ERC20InvalidApprover(address approver)
		error ERC20InvalidSpender(address spender)`
	erc4626 = `
		view asset() address
		view totalAssets() uint256
		view convertToShares(uint256 assets) uint256
		view convertToAssets(uint256 shares) uint256
		view maxDeposit(address receiver) uint256
		view maxMint(address receiver) uint256
		view maxWithdraw(address owner) uint256
		view maxRedeem(address owner) uint256
		view previewDeposit(uint256 assets) uint256
		view previewMint(uint256 shares) uint256
		view previewWithdraw(uint256 assets) uint256
		view previewRedeem(uint256 shares) uint256
		nonpayable deposit(uint256 assets, address receiver) uint256
		nonpayable mint(uint256 shares, address receiver) uint256
		nonpayable withdraw(uint256 assets, address receiver, address owner) uint256
		nonpayable redeem(uint256 shares, address receiver, address owner) uint256
		event Deposit(address *sender, address *owner, uint256 assets, uint256 shares)
		event Withdraw(address *sender, address *receiver, address *owner, uint256 assets, uint256 shares)
		error ERC4626ExceededMaxDeposit(address receiver, uint256 assets, uint256 max)
		error ERC4626ExceededMaxMint(address receiver, uint256 shares, uint256 max)
		error ERC4626ExceededMaxWithdraw(address owner, uint256 assets, uint256 max)
		error ERC4626ExceededMaxRedeem(address owner, uint256 shares, uint256 max)`
	operators = `
		view isApprovedForAll(address owner, address operator) bool
		nonpayable setApprovalForAll(address operator, bool approved)
		event ApprovalForAll(address *owner, address *operator, bool approved)`
	erc721 = `
		view? name() string
		view? symbol() string
		view? tokenURI(uint256 tokenId) string
		view balanceOf(address owner) uint256
		view ownerOf(uint256 tokenId) address
		view getApproved(uint256 tokenId) address
		nonpayable approve(address to, uint256 tokenId)
		nonpayable transferFrom(address from, address to, uint256 tokenId)
		nonpayable safeTransferFrom(address from, address to, uint256 tokenId)
		nonpayable safeTransferFrom(address from, address to, uint256 tokenId, bytes data)
		event Transfer(address *from, address *to, uint256 *tokenId)
		event Approval(address *owner, address *approved, uint256 *tokenId)
		error ERC721InvalidOwner(address owner)
		error ERC721NonexistentToken(uint256 tokenId)
		error ERC721IncorrectOwner(address sender, uint256 tokenId, address owner)
		error ERC721InvalidSender(address sender)
		error ERC721InvalidReceiver(address receiver)
		error ERC721InsufficientApproval(address operator, uint256 tokenId)
		error ERC721InvalidApprover(address approver)
		error ERC721InvalidOperator(address operator)`
	erc1155 = `
		view? uri(uint256 id) string
		view balanceOf(address account, uint256 id) uint256
		view balanceOfBatch(address[] accounts, uint256[] ids) uint256[]
		nonpayable safeTransferFrom(address from, address to, uint256 id, uint256 value, bytes data)
		nonpayable safeBatchTransferFrom(address from, address to, uint256[] ids, uint256[] values, bytes data)
		event TransferSingle(address *operator, address *from, address *to, uint256 id, uint256 value)
		event TransferBatch(address *operator, address *from, address *to, uint256[] ids, uint256[] values)
		event URI(string value, uint256 *id)
		error ERC1155InsufficientBalance(address sender, uint256 balance, uint256 needed, uint256 tokenId)
		error ERC1155InvalidSender(address sender)
		error ERC1155InvalidReceiver(address receiver)
		error ERC1155MissingApprovalForAll(address operator, address owner)
		error ERC1155InvalidApprover(address approver)
		error ERC1155InvalidOperator(address operator)
		error ERC1155InvalidArrayLength(uint256 idsLength, uint256 valuesLength)`
)

// standard is a token interface.
type standard struct {
	name     string
	abi      *contractABI
	required []uint32 // the selectors that every such token has
}

// standards puts a vault before the token that it also is.
var standards = sync.OnceValue(func() []*standard {
	return []*standard{
		newStandard("ERC4626", erc20+erc4626), newStandard("ERC20", erc20),
		newStandard("ERC721", erc721+operators), newStandard("ERC1155", erc1155+operators),
	}
})

func newStandard(name, lines string) *standard {
	type object = map[string]any
	var entries []object
	var optional []string
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		kind, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		name, rest, _ := strings.Cut(rest, "(")
		list, output, _ := strings.Cut(rest, ")")
		inputs, outputs := []object{}, []object{}
		for fields := range slices.Chunk(strings.Fields(strings.ReplaceAll(list, ",", "")), 2) {
			name, indexed := strings.CutPrefix(fields[1], "*")
			inputs = append(inputs, object{"type": fields[0], "name": name, "indexed": indexed})
		}
		if output != "" {
			outputs = append(outputs, object{"type": output[1:], "name": ""})
		}
		entry := object{"type": kind, "name": name, "inputs": inputs}
		if kind != "event" && kind != "error" {
			entry["type"], entry["stateMutability"], entry["outputs"] = "function", strings.TrimSuffix(kind, "?"), outputs
		}
		if entries = append(entries, entry); strings.HasSuffix(kind, "?") {
			optional = append(optional, name)
		}
	}
	text, _ := json.Marshal(entries) // strings and lists always encode
	s := &standard{name: name, abi: newABI(text)}
	for _, function := range s.abi.parsed().Functions {
		if !slices.Contains(optional, function.Name) {
			s.required = append(s.required, binary.BigEndian.Uint32(function.ID[:]))
		}
	}
	return s
}
