package verifier

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/common"
)

// The API has no codes for its answers, so they are known by their words.
var (
	// etherscanWaits mean that the job is queued, that the explorer has yet to see the contract, or that we ask too often.
	etherscanWaits     = []string{"pending in queue", "unable to locate contractcode", "per sec rate limit", "max rate limit", "too many requests"}
	errVerifiedAlready = errors.New("already verified")
)

func (s *Service) toEtherscan(ctx context.Context, contract Submission) (already bool, err error) {
	source, err := json.Marshal(contract.Input)
	if err != nil {
		return false, err
	}
	arguments := common.Bytes2Hex(contract.Arguments)
	form := url.Values{
		"codeformat": {"solidity-standard-json-input"}, "sourceCode": {string(source)}, "contractaddress": {contract.Address.Hex()},
		"contractname": {contract.Contract}, "compilerversion": {"v" + contract.Version},
		// Explorers that follow the first version of the API know only its misspelling.
		"constructorArguments": {arguments}, "constructorArguements": {arguments},
	}
	guid, err := s.askEtherscan(ctx, contract.ChainID, url.Values{"action": {"verifysourcecode"}}, []byte(form.Encode()))
	if err == nil {
		_, err = s.askEtherscan(ctx, contract.ChainID, url.Values{"action": {"checkverifystatus"}, "guid": {guid}}, nil)
	}
	if errors.Is(err, errVerifiedAlready) {
		return true, nil
	}
	return false, err
}

func (s *Service) askEtherscan(ctx context.Context, chainID uint64, query url.Values, form []byte) (result string, err error) {
	for name, values := range s.base.Query() {
		query[name] = values
	}
	query.Set("module", "contract")
	query.Set("chainid", strconv.FormatUint(chainID, 10))
	if s.key != "" {
		query.Set("apikey", s.key)
	}
	to := *s.base
	to.RawQuery = query.Encode()

	err = persist(ctx, func() error {
		var reply struct{ Status, Message, Result string }
		if err := exchange(ctx, &to, "application/x-www-form-urlencoded", form, &reply); err != nil {
			return err
		}
		result = cmp.Or(reply.Result, reply.Message, "the answer is not that of Etherscan's API: check the verifier's URL")
		says := func(words string) bool { return strings.Contains(strings.ToLower(result), words) }
		switch {
		case says("already verified"):
			return errVerifiedAlready
		case slices.ContainsFunc(etherscanWaits, says):
			return notYet{reason: result}
		case reply.Status != "1" || says("fail - ") || says("unknown uid"): // Blockscout gives those two a status of 1
			return errors.New(result)
		}
		return nil
	})
	return result, err
}
