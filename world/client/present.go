package client

import (
	"context"
	"math/big"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

var textType = abitype.Type{Kind: abitype.String}

// present labels a call or an event, and makes the arguments of the built-in contracts readable. An argument that
// does not fit what it should hold stays as it is.
func (d *Decoder) present(ctx context.Context, contract *known, address common.Address, found Decoded) Decoded {
	found.Contract, found.Address, found.Args = contract.label, address, slices.Clone(found.Args)
	switch {
	case contract.world == address:
		found.spellNames()
		if found.Name == "multicall" {
			d.spellCalls(ctx, contract, &found)
		}
		if i := slices.IndexFunc(found.Args, isModelName); i >= 0 && found.index("keys") >= 0 {
			if model := d.model(ctx, address, found.Values[i].(string)); model != nil {
				found.spellRecord(*model)
			}
		}
	case contract.label == rooms.Name:
		found.spellMessage()
	}
	return found
}

// spellCalls turns each call of a multicall into text. One that does not decode, or is a multicall too, stays in hex.
func (d *Decoder) spellCalls(ctx context.Context, world *known, multicall *Decoded) {
	texts := []abitype.Value{}
	for _, data := range multicall.Value("calls").([]abitype.Value) {
		text := hexutil.Encode(data.([]byte))
		if call, ok := decodeSelected(world.abi.Functions, data.([]byte)); ok && call.Name != multicall.Name {
			text = strings.TrimPrefix(d.present(ctx, world, multicall.Address, call).String(), worldLabel+".")
		}
		texts = append(texts, text)
	}
	multicall.replace("calls", abitype.Type{Kind: abitype.Array, Elem: &textType}, texts)
}

func isModelName(arg abitype.Member) bool {
	return (arg.Name == "model" || arg.Name == "modelName") && arg.Type.Kind == abitype.String
}

func (d *Decoded) replace(name string, t abitype.Type, value abitype.Value) {
	i := d.index(name)
	d.Args[i].Type, d.Values[i] = t, value
}

// spellNames turns each bytes32 that the world uses as a name or a resource into a string.
func (d *Decoded) spellNames() {
	for i, arg := range d.Args {
		if arg.Type.Kind != abitype.FixedBytes || arg.Type.Size != common.HashLength {
			continue
		}
		id := common.Hash(d.Values[i].([]byte))
		switch name := schema.IDName(id); arg.Name {
		case "resource":
			d.replace(arg.Name, textType, Resource(id).String())
		case "model", "modelName", "name", "systemName", "worldName", "member", "salt", "key":
			if name == "" && arg.Name == "member" || schema.CheckName(name) == nil {
				d.replace(arg.Name, textType, name)
			}
		}
	}
}

// spellRecord decodes the keys, and the values, the one field or the one element.
func (d *Decoded) spellRecord(model schema.Model) {
	if keys, err := schema.UnpackRecord(model.Keys, d.Value("keys").([]byte)); err == nil {
		d.replace("keys", abitype.Tuple(model.Keys), keys)
	}
	fields := abitype.Flatten(model.Fields)
	if data, ok := d.Value("values").([]byte); ok {
		if written, err := abitype.UnpackLeading(fields, data); err == nil && (len(written) > 0 || len(data) == 0) {
			// A writer that was built for an earlier version leaves the appended fields out.
			members := model.Fields
			for len(abitype.Flatten(members)) > len(written) {
				members = members[:len(members)-1]
			}
			d.replace("values", abitype.Tuple(members), abitype.NestValues(members, written))
		}
	}
	// The field's number is the argument after the keys. An index after that is an element's.
	at := d.index("keys") + 1
	if at == len(d.Args) {
		return
	}
	n, ok := d.Values[at].(*big.Int)
	if !ok || n.Cmp(big.NewInt(int64(len(fields)))) >= 0 {
		return
	}
	field := fields[n.Int64()]
	ofElement := d.Args[at].Name == "fieldIndex" || d.index("index") > at
	d.replace(d.Args[at].Name, textType, field.Name)
	if ofElement {
		if field.Type.Kind != abitype.Array {
			return
		}
		field.Type = *field.Type.Elem
	}
	data, _ := d.Value("value").([]byte)
	if value, err := field.Type.Unpack(data); err == nil {
		d.replace("value", field.Type, value)
	}
}

// spellMessage decodes a room's message by its type codes.
func (d *Decoded) spellMessage() {
	message, types := d.index("message"), d.index("types")
	if message < 0 || types < 0 || d.Args[message].Type.Kind != abitype.Bytes || d.Args[types].Type.String() != "uint8[]" {
		return
	}
	if members, values, fits := schema.DecodeMessage(d.Values[message].([]byte), codesOf(d.Values[types])); fits {
		d.replace("message", abitype.Tuple(members), values)
	}
}
