package verifier

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/ethereum/go-ethereum/common"
)

// sourcifyError is how version 2 of Sourcify's API refuses a request, or fails a job.
type sourcifyError struct{ CustomCode, Message string }

func (e sourcifyError) outcome() (already bool, err error) {
	switch {
	case e.CustomCode == "already_verified":
		return true, nil
	case e.Message == "":
		return false, errors.New("the answer is not that of Sourcify's API: check the verifier's URL")
	}
	return false, fmt.Errorf("%s (%s)", e.Message, e.CustomCode)
}

func (s *Service) toSourcify(ctx context.Context, contract Submission) (already bool, err error) {
	request := map[string]any{"stdJsonInput": contract.Input, "compilerVersion": contract.Version, "contractIdentifier": contract.Contract}
	if contract.Transaction != (common.Hash{}) {
		request["creationTransactionHash"] = contract.Transaction
	}
	body, err := json.Marshal(request)
	if err != nil {
		return false, err
	}
	var ticket struct {
		sourcifyError
		VerificationID string
	}
	to := s.base.JoinPath("v2/verify", strconv.FormatUint(contract.ChainID, 10), contract.Address.Hex())
	if err := persist(ctx, func() error { return exchange(ctx, to, "application/json", body, &ticket) }); err != nil {
		return false, err
	}
	if ticket.VerificationID == "" {
		return ticket.outcome()
	}

	var job struct {
		sourcifyError
		IsJobCompleted *bool
		Error          *sourcifyError
		Contract       struct{ Match string }
	}
	err = persist(ctx, func() error {
		err := exchange(ctx, s.base.JoinPath("v2/verify", ticket.VerificationID), "", nil, &job)
		if err == nil && job.IsJobCompleted != nil && !*job.IsJobCompleted && job.Message == "" {
			return notYet{reason: "the job is still running"}
		}
		return err
	})
	switch {
	case err != nil:
		return false, err
	case job.Error != nil:
		return job.Error.outcome()
	case job.Contract.Match == "":
		return job.outcome()
	}
	return false, nil
}
