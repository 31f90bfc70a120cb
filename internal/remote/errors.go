package remote

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/ethereum/go-ethereum/rpc"
)

// Error says that a provider failed, and that trying again did not help or could not.
type Error struct {
	// Provider is the scheme and host, or an IPC path.
	Provider string
	Method   string
	Tries    int
	Cause    error
}

func (e *Error) Error() string {
	if e.Tries > 1 {
		return fmt.Sprintf("the provider at %s failed %s %d times: %v", e.Provider, e.Method, e.Tries, e.Cause)
	}
	return fmt.Sprintf("the provider at %s failed %s: %v", e.Provider, e.Method, e.Cause)
}

func (e *Error) Unwrap() error { return e.Cause }

// Explain returns a call's error without the words that net/http puts before it.
func Explain(err error) error {
	if err == nil {
		return nil
	}
	return Reword(err, strings.ReplaceAll(err.Error(), `Post "`+placeholderURL+`": `, ""))
}

// Unreachable reports whether a call failed because no connection could be made, as with a wrong port, host or path.
func Unreachable(err error) bool { return errors.As(err, new(dialError)) }

// Declined reports whether the provider heard a call and will not make it, as with a method that it does not offer.
// Some say so in JSON-RPC, and some with an HTTP status. 401 is about the key, and so about every call.
func Declined(err error) bool {
	return errors.As(err, new(rpc.Error)) || statusOf(err) != 0 && statusOf(err) != http.StatusUnauthorized && isLasting(err)
}

// UnknownBlock reports whether a call was refused because its block is not known, as a replica that lags does.
func UnknownBlock(err error) bool {
	refusal, ok := errors.AsType[rpc.Error](err)
	return ok && refusal.ErrorCode() != revertCode && Mentions(refusal.Error(),
		"header not found", "header for hash not found", "unknown block", "block not found", "blockoutofrange",
		"beyond current head", "cannot query unfinalized")
}

// Reword returns an error that has another text, and still wraps its cause.
func Reword(cause error, text string) error { return reworded{text, cause} }

type reworded struct {
	text  string
	cause error
}

func (e reworded) Error() string { return e.text }
func (e reworded) Unwrap() error { return e.cause }

const revertCode = 3

// replyError is the error member of a JSON-RPC reply.
type replyError struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (e *replyError) Error() string { return fmt.Sprintf("%s (code %d)", e.Message, e.Code) }

// isRateLimit goes by words too: providers have no common code, and -32005 also means a reply that is too large.
func (e *replyError) isRateLimit() bool {
	switch {
	case e.Code == revertCode || Mentions(e.Message, "revert"): // the words are a contract's
		return false
	case e.Code == http.StatusTooManyRequests || e.Code == -32007:
		return true
	case Mentions(e.Message, "rate limit", "too many requests", "per second", "request rate"):
		return true
	}
	return e.Code == -32005 && !Mentions(e.Message, "results", "range", "size", "bytes", "batch", "logs", "--")
}

func (e *replyError) isBatchLimit() bool { return e.Code != revertCode && Mentions(e.Message, "batch") }

// statusError is an HTTP reply that is not JSON-RPC's.
type statusError struct {
	code       int
	body       string
	retryAfter time.Duration
}

func (e *statusError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.code, http.StatusText(e.code)))
	if e.retryAfter > longestRetryAfter {
		text += fmt.Sprintf(", for the next %s", e.retryAfter.Round(time.Second))
	}
	if e.body != "" {
		text += ": " + e.body
	}
	return text
}

type timeoutError time.Duration

func (e timeoutError) Error() string { return fmt.Sprintf("no reply in %s", time.Duration(e)) }

// dialError is a connection that could not be made.
type dialError struct{ error }

func (e dialError) Unwrap() error { return e.error }

var (
	errNoReply  = errors.New("the reply has no answer to the call")
	errNotRPC   = errors.New("the reply is not JSON-RPC")
	errTooLarge = fmt.Errorf("the reply is over %d MiB", largestReply>>20)
)

func statusOf(err error) int {
	if status, ok := errors.AsType[*statusError](err); ok {
		return status.code
	}
	return 0
}

func retryAfter(err error) time.Duration {
	if status, ok := errors.AsType[*statusError](err); ok {
		return status.retryAfter
	}
	return 0
}

func isRateLimit(err error) bool {
	reply, ok := errors.AsType[*replyError](err)
	return ok && reply.isRateLimit() || statusOf(err) == http.StatusTooManyRequests
}

func isTimeout(err error) bool {
	const cloudflareTimeout = 524
	return errors.As(err, new(timeoutError)) ||
		slices.Contains([]int{http.StatusRequestTimeout, http.StatusGatewayTimeout, cloudflareTimeout}, statusOf(err))
}

// isLasting reports whether the same request would fail in the same way, as with a wrong key.
func isLasting(err error) bool {
	status := statusOf(err)
	return !isRateLimit(err) && !isTimeout(err) && (status != 0 && status < http.StatusInternalServerError ||
		errors.As(err, new(*replyError)) || errors.Is(err, errTooLarge) || errors.Is(err, errNotRPC))
}

// refusesBatch reports whether a batch failed in a way that a smaller one might not.
func refusesBatch(err error) bool {
	return isLasting(err) && !slices.Contains([]int{http.StatusUnauthorized, http.StatusNotFound}, statusOf(err))
}

// Mentions reports whether a provider's text has any of some lower-case words, in any letter case. Providers give
// many refusals one code, so only their words tell them apart.
func Mentions(text string, words ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// oneLine shortens a provider's words, which may be a whole page, and keeps them from steering a terminal.
func oneLine(text string) string {
	const longest = 300
	line := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "))
	if len(line) > longest {
		return string(line[:longest]) + "…"
	}
	return string(line)
}
