// Package verifier submits a contract's source to a service that publishes it: Sourcify, or an explorer with
// Etherscan's API. A [Service] may be used by many goroutines.
package verifier

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/cmd/internal/solc"
	"github.com/tatami/tatami/internal/input"
)

const (
	// patience bounds all that is done for one contract.
	patience     = 10 * time.Minute
	firstPause   = 250 * time.Millisecond
	longestPause = 5 * time.Second
	// maxFailures bounds the replies of a server that is broken, as opposed to busy, to one question.
	maxFailures = 4
	maxReply    = 4 << 20
)

// Submission is a deployed contract and the source that compiles to it.
type Submission struct {
	ChainID uint64
	Address common.Address
	Input   solc.Input
	// Contract is as in src/Gold.sol:Gold, and Version, the compiler's, as in 0.8.30+commit.73712a01.
	Contract, Version string
	// Arguments are the constructor's, encoded. Transaction created the contract, and is zero if it is not known.
	Arguments   []byte
	Transaction common.Hash
}

// Service is one verifier.
type Service struct {
	// Endpoint prints as its host alone.
	Endpoint input.Endpoint
	base     *url.URL
	key      string
	submit   func(*Service, context.Context, Submission) (already bool, err error)
}

// New returns the service of a kind, "sourcify" or "etherscan". An empty address means that service's own.
func New(kind, address, key string) (*Service, error) {
	s := &Service{key: key}
	var usual string
	switch kind {
	case "sourcify":
		s.submit, usual = (*Service).toSourcify, "https://sourcify.dev/server"
	case "etherscan":
		if s.submit, usual = (*Service).toEtherscan, "https://api.etherscan.io/v2/api"; address == "" && key == "" {
			return nil, errors.New("etherscan.io needs an API key: set $ETHERSCAN_API_KEY")
		}
	default:
		return nil, fmt.Errorf("there is no verifier %q: use sourcify, or etherscan, whose API Blockscout and Routescan also have", kind)
	}
	if address == "" {
		address = usual
	}
	var err error
	if s.Endpoint, err = input.ParseEndpoint(address); err != nil {
		return nil, fmt.Errorf("the verifier's URL: %w", err)
	}
	if s.base, err = url.Parse(s.Endpoint.Full()); err != nil || !strings.HasPrefix(s.base.Scheme, "http") {
		return nil, errors.New("the verifier's URL must begin with https:// or http://")
	}
	return s, nil
}

// Submit sends a contract, and waits until the service has verified it. Already says that it had before.
func (s *Service) Submit(ctx context.Context, contract Submission) (already bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if already, err = s.submit(s, ctx, contract); err == nil {
		return already, nil
	}
	text := s.Endpoint.Redact(err)
	if s.key != "" {
		text = strings.ReplaceAll(text, s.key, "…")
	}
	return false, errors.New(text)
}

// notYet is an answer that asking again may change.
type notYet struct {
	reason string
	// broken says that the server failed, where otherwise it is busy. Wait is the pause that it asked for.
	broken bool
	wait   time.Duration
}

func (e notYet) Error() string { return e.reason }

// persist asks until the answer is not [notYet].
func persist(ctx context.Context, ask func() error) error {
	for pause, failures := firstPause, 0; ; pause = min(2*pause, longestPause) {
		err := ask()
		later, ok := errors.AsType[notYet](err)
		if later.broken {
			failures++
		}
		if !ok || failures > maxFailures {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting; the last answer was: %w", err)
		case <-time.After(max(pause, later.wait)):
		}
	}
}

// exchange makes a request, a POST if it has a body, and decodes the JSON that comes back.
func exchange(ctx context.Context, to *url.URL, contentType string, body []byte, reply any) error {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	if body != nil {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return notYet{reason: errors.Unwrap(err).Error(), broken: true} // without the URL, which holds the key
	}
	defer response.Body.Close()
	if status := response.StatusCode; status == http.StatusTooManyRequests || status >= http.StatusInternalServerError {
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // 0 if there is none
		return notYet{"HTTP " + response.Status, status != http.StatusTooManyRequests, time.Duration(seconds) * time.Second}
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxReply)).Decode(reply); err != nil {
		return fmt.Errorf("the answer, HTTP %s, is not that of the API: check the verifier's URL", response.Status)
	}
	return nil
}
