// Package limit has the one error for work that passes a limit which the user can raise.
//
// A package says which limit was passed. Only this one knows what users call it, so that the name in a message and
// the flag that raises the limit cannot drift apart.
package limit

import "fmt"

// Limit is one of the limits in docs/limits.md. Its value is the name of its flag.
type Limit string

// The limits of the server, the node and the index.
const (
	RequestBytes    Limit = "max-request-bytes"
	Batch           Limit = "max-batch"
	JSONDepth       Limit = "max-json-depth"
	ReplyBytes      Limit = "max-reply-bytes"
	Filters         Limit = "max-filters"
	CallGas         Limit = "max-call-gas"
	CallTime        Limit = "max-call-time"
	Logs            Limit = "max-logs"
	Pool            Limit = "max-pool"
	SubscriberQueue Limit = "max-subscriber-queue"
	GraphQLBytes    Limit = "max-graphql-bytes"
	GraphQLDepth    Limit = "max-graphql-depth"
	GraphQLCost     Limit = "max-graphql-cost"
	PageSize        Limit = "max-page-size"
	SQLRows         Limit = "max-sql-rows"
	SQLTime         Limit = "max-sql-time"
)

// Error is work that was refused or stopped at a limit.
type Error struct {
	Limit Limit
	// Detail says what passed the limit, and gives the limit's value.
	Detail string
}

func (e *Error) Error() string { return fmt.Sprintf("%s (limit --%s)", e.Detail, e.Limit) }

// Errorf returns an [*Error] for this limit.
func (l Limit) Errorf(format string, args ...any) error {
	return &Error{l, fmt.Sprintf(format, args...)}
}
