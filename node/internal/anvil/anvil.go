// Package anvil decodes the state files that anvil writes, from its first format to that of version 1.7.1.
//
// Such a file has accounts, and may have blocks, receipts and old states, each in a list of its own and in no order.
// Decode joins those lists into one chain, and says what it had to leave out.
package anvil

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tatami/tatami/internal/jsonfile"
)

// Dump is a decoded state file.
type Dump struct {
	Accounts types.GenesisAlloc
	Head     *Head // nil if the file has only accounts
	// Blocks have consecutive numbers. They end at Head.Number, or just below it if the file lacks that block.
	Blocks []*Block
	// LeftOut has a phrase for each kind of thing that the file holds and the Dump does not.
	LeftOut []string
}

// Head is the newest block, as far as the file describes it apart from its list of blocks.
type Head struct {
	Number, Time, BaseFee uint64
	GasLimit              *uint64 // nil if the file gives none
	Coinbase              common.Address
}

// Short names for the members' types.
type (
	quantity = jsonfile.Uint64
	amount   = jsonfile.Uint256
)

type file struct {
	Env *struct {
		Number      *quantity        `json:"number" required:""`
		Timestamp   quantity         `json:"timestamp"`
		Beneficiary jsonfile.Address `json:"beneficiary"`
		Coinbase    jsonfile.Address `json:"coinbase"` // the older name
		GasLimit    *quantity        `json:"gas_limit"`
		BaseFee     quantity         `json:"basefee"`
		PrevRandao  common.Hash      `json:"prevrandao"`
	} `json:"block"`
	Accounts jsonfile.Accounts[amount] `json:"accounts"`
	Height   *quantity                 `json:"best_block_number"` // on a fork of Arbitrum, Env has Ethereum's
	Blocks   []fileBlock               `json:"blocks"`
	Receipts []fileReceipt             `json:"transactions"`
	States   []fileState               `json:"historical_states"`

	Checksum jsontext.Value `json:"checksum"` // only Tatami's own files have one
}

// decoder holds a file while its lists are joined.
type decoder struct {
	file
	text    []byte
	leftOut []string
}

// Decode reads a state file. An error names the line and the member at fault.
func Decode(text []byte) (*Dump, error) {
	d := &decoder{text: text}
	if err := jsonfile.Unmarshal(text, &d.file); err != nil {
		return nil, err
	}
	switch {
	case d.Checksum != nil:
		return nil, d.errorAt(errMissing, "tatami")
	case d.Accounts == nil:
		return nil, d.errorAt(errors.New("the file has no accounts"))
	}
	if err := d.Accounts.Check(text, "accounts"); err != nil {
		return nil, err
	}
	dump := &Dump{Accounts: d.Accounts.Alloc()}
	if env := d.Env; env != nil {
		if err := d.require(env, "block"); err != nil {
			return nil, err
		}
		dump.Head = &Head{
			Number: uint64(*cmp.Or(d.Height, env.Number)), Time: uint64(env.Timestamp), BaseFee: uint64(env.BaseFee),
			GasLimit: (*uint64)(env.GasLimit), Coinbase: common.Address(cmp.Or(env.Beneficiary, env.Coinbase)),
		}
		var err error
		if dump.Blocks, err = d.chain(dump.Head.Number); err != nil {
			return nil, err
		}
	} else if len(d.Blocks) > 0 || len(d.Receipts) > 0 {
		return nil, d.errorAt(errors.New("it is missing, so it is not known where the file's blocks end"), "block")
	}
	if err := d.attachStates(dump); err != nil {
		return nil, err
	}
	dump.LeftOut = d.leftOut
	return dump, nil
}

var errMissing = errors.New("it is missing")

func (d *decoder) errorAt(cause error, path ...any) error {
	return jsonfile.ErrorAt(d.text, cause, path...)
}

// require refuses the first member of the struct at object that has the tag "required" and is missing or null.
func (d *decoder) require(object any, path ...any) error {
	for field, value := range reflect.ValueOf(object).Elem().Fields() {
		if _, required := field.Tag.Lookup("required"); required && value.IsNil() {
			return d.errorAt(errMissing, append(path, field.Tag.Get("json"))...)
		}
	}
	return nil
}

// leaveOut notes count things of one kind.
func (d *decoder) leaveOut(count int, phrase string) {
	if count > 0 {
		d.leftOut = append(d.leftOut, Count(count, phrase))
	}
}

// Count puts a number before a phrase in which "(s)" stands for a plural's ending.
func Count(count int, phrase string) string {
	ending := "s"
	if count == 1 {
		ending = ""
	}
	return fmt.Sprint(count, " ", strings.ReplaceAll(phrase, "(s)", ending))
}
