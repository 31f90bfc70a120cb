package node

import (
	"encoding/json"
	"errors"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/node/internal/kv"
)

// The store has an entry for each impersonated account and signature, so that a write costs only what it changes.

func (b *batch) putImpersonated(before, after impersonated) {
	before.accounts.Diff(after.accounts, func(was, is *impersonatedAccount) {
		if is == nil {
			b.Delete(kindImpersonated, was.Address[:])
		} else {
			b.encode(kindImpersonated, is.Address[:], is, nil)
		}
	})
}

// putSignatures takes nil for the rules before a store's first write.
func (b *batch) putSignatures(before, after *rules) {
	var stored signers
	if before != nil {
		stored = before.signers
	}
	stored.Diff(after.signers.Map, func(was, is *impersonatedSignature) {
		if is == nil {
			b.Delete(kindSignature, was[:crypto.SignatureLength])
		} else {
			b.encode(kindSignature, is[:crypto.SignatureLength], is, nil)
		}
	})
}

func (s *diskStore) loadImpersonation(into *settings) error {
	var signatures signers
	err := errors.Join(
		scan(s.db, kindImpersonated, nil, func(_ []byte, account impersonatedAccount) error {
			into.impersonated.put(account)
			return nil
		}),
		scan(s.db, kindSignature, nil, func(_ []byte, signature impersonatedSignature) error {
			signatures = signatures.with(signature[:])
			return nil
		}),
	)
	into.rules = into.rules.withSigners(signatures)
	return err
}

// moveImpersonatedOut gives each account that version 1 lists in its meta record an entry, and returns that record
// without the list.
func moveImpersonatedOut(meta []byte, to kv.Batch) ([]byte, error) {
	var members map[string]json.RawMessage
	var listed struct{ Impersonated []common.Address }
	if err := errors.Join(json.Unmarshal(meta, &members), json.Unmarshal(meta, &listed)); err != nil {
		return nil, err
	}
	var accounts impersonated
	accounts.add(listed.Impersonated...)
	b := &batch{Batch: to}
	b.putImpersonated(impersonated{}, accounts)
	delete(members, "impersonated")
	meta, err := json.Marshal(members)
	return meta, errors.Join(b.err, err)
}
