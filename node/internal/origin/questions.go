package origin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
)

// question is one thing to know about the remote chain, and one entry of the cache.
type question struct {
	key   string
	calls []*call
	// shape, if not nil, makes the entry from what the provider gave: one call's result, or a list of several's.
	shape func(json.RawMessage) (json.RawMessage, error)
	// check refuses an entry that cannot be decoded, be it the provider's or a damaged cache's.
	check func(json.RawMessage) error
	// take hands the entry to whoever asked, on their goroutine.
	take func(json.RawMessage)
	// large marks what may be left out of a cache that is filling up, to leave room for state.
	large bool
}

// flight is one request under way. Whoever has one of its questions waits for it, and does not ask again.
type flight struct {
	done    chan struct{}
	entries map[string]json.RawMessage
	err     error // why an entry is missing
}

// answer has each question take its entry, and asks for those that are neither cached nor under way in one batch.
// The request does not end with ctx, since others may be waiting for it.
func (o *Origin) answer(ctx context.Context, questions ...question) error {
	var missing []question
	for _, q := range questions {
		if entry := o.cached(q); entry != nil {
			q.take(entry)
		} else {
			missing = append(missing, q)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	flights, err := o.book(missing)
	if err != nil {
		return err
	}
	for i, f := range flights {
		select {
		case <-f.done:
		case <-ctx.Done():
			return fmt.Errorf("waiting for the provider at %s: %w", o.Host(), context.Cause(ctx))
		}
		entry := f.entries[missing[i].key]
		if entry == nil {
			return f.err
		}
		missing[i].take(entry)
	}
	return nil
}

// book returns the flight of each question, and starts one for those that have none.
func (o *Origin) book(questions []question) ([]*flight, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.life.Err() != nil {
		return nil, errClosed
	}
	own, flights := &flight{done: make(chan struct{})}, make([]*flight, len(questions))
	var asked []question
	for i, q := range questions {
		if flights[i] = o.flights[q.key]; flights[i] == nil {
			flights[i], o.flights[q.key], asked = own, own, append(asked, q)
		}
	}
	if len(asked) > 0 {
		o.running.Go(func() { o.fly(own, asked) })
	}
	return flights, nil
}

// cached returns a question's entry, or nil. An entry of null says that a look-up by hash found nothing. Providers
// say that of old transactions too, so it is believed only while there is none to ask.
func (o *Origin) cached(q question) json.RawMessage {
	entry := o.cache.get(q.key)
	if entry == nil || isNull(entry) && !o.offline.Load() || q.check(entry) != nil {
		return nil
	}
	return entry
}

func (o *Origin) fly(f *flight, questions []question) {
	f.entries = make(map[string]json.RawMessage, len(questions))
	f.err = o.withProvider(o.life, func(p *provider) error {
		open := slices.DeleteFunc(slices.Clone(questions), func(q question) bool { return f.entries[q.key] != nil })
		return o.ask(p, open, f.entries)
	})
	f.err = o.lacking(questions[0].key, f.err)
	o.cache.put(f.entries, questions[0].large)
	o.mu.Lock()
	for _, q := range questions {
		delete(o.flights, q.key)
	}
	o.mu.Unlock()
	close(f.done)
}

// lacking says, of a failure in a run from the cache, which entry the cache lacks.
func (o *Origin) lacking(key string, err error) error {
	if err != nil && o.offline.Load() {
		return fmt.Errorf("the fork's cache lacks %.200q, and %w", key, err)
	}
	return err
}

var errNoProvider = errors.New("the fork has no provider's URL")

// withProvider calls use with one checked provider after another, until it succeeds.
func (o *Origin) withProvider(ctx context.Context, use func(*provider) error) error {
	var first error
	for _, p := range o.providers.Load().inTurn() {
		err := o.check(ctx, p)
		if err == nil {
			if err = use(p); err == nil {
				return nil
			}
		}
		p.failedAt.Store(new(time.Now()))
		first = cmp.Or(first, err)
	}
	return cmp.Or(first, errNoProvider)
}

// ask puts the entries that a provider gives in a map, and returns an error if it does not give them all.
func (o *Origin) ask(p *provider, questions []question, entries map[string]json.RawMessage) (failure error) {
	var calls []*call
	for _, q := range questions {
		calls = append(calls, q.calls...)
	}
	if err := o.sendPinned(o.life, p, calls); err != nil {
		return err
	}
	for _, q := range questions {
		if entry, err := q.entry(p); err != nil {
			failure = cmp.Or(failure, err)
		} else {
			entries[q.key] = entry
		}
	}
	return failure
}

// sendPinned sends calls. Unless each names its block by hash, the same batch asks for the pinned block, so that no
// answer is taken from a replica that lacks that block or a chain that has lost it.
func (o *Origin) sendPinned(ctx context.Context, p *provider, calls []*call) error {
	if !p.byNumber.Load() && !slices.ContainsFunc(calls, func(c *call) bool { return c.state == nil }) {
		return p.send(ctx, calls)
	}
	pin := &call{method: "eth_getBlockByNumber", args: []any{hexutil.Uint64(o.pin.height()), false}, needed: true}
	if err := p.send(ctx, append(slices.Clip(calls), pin)); err != nil {
		return err
	} else if pin.lags() {
		return fmt.Errorf("the provider at %s no longer has the pinned block, %d", p.endpoint, o.pin.height())
	}
	var theirs struct{ Hash common.Hash }
	if err := p.decode(pin, &theirs); err != nil {
		return err
	} else if theirs.Hash != o.pin.Hash {
		return p.otherBlock(o.pin.height(), theirs.Hash, o.pin.Hash)
	}
	return nil
}

// entry makes the question's entry from the outcome of its calls.
func (q question) entry(p *provider) (entry json.RawMessage, err error) {
	results := make([]json.RawMessage, len(q.calls))
	for i, c := range q.calls {
		if c.err != nil && c.state != nil {
			return nil, noState(c.state.number, c.err)
		} else if c.err != nil {
			return nil, c.err
		}
		results[i] = c.result
	}
	if entry = results[0]; len(results) > 1 {
		entry, err = json.Marshal(results)
	}
	if err == nil && q.shape != nil {
		entry, err = q.shape(entry)
	}
	var line bytes.Buffer
	if err == nil {
		err = cmp.Or(q.check(entry), json.Compact(&line, entry))
	}
	if err != nil {
		return nil, p.malformed(q.calls[0], err)
	}
	return line.Bytes(), nil
}

// checks returns a check for a question's cache entry, which refuses whatever parse cannot decode.
func checks[T any](parse func(json.RawMessage) (T, error)) func(json.RawMessage) error {
	return func(entry json.RawMessage) error {
		_, err := parse(entry)
		return err
	}
}

func decode[T any](entry json.RawMessage) (value T, err error) {
	err = json.Unmarshal(entry, &value)
	return value, err
}

// into returns q with its check and take set, so that its answer is decoded into value.
func into[T any](value *T, q question, parse func(json.RawMessage) (T, error)) question {
	q.check, q.large = checks(parse), true
	q.take = func(entry json.RawMessage) { *value, _ = parse(entry) } // it has passed the check
	return q
}

// read answers one question about history.
func read[T any](ctx context.Context, o *Origin, q question, parse func(json.RawMessage) (T, error)) (value T, err error) {
	err = o.answer(ctx, into(&value, q, parse))
	return value, err
}
