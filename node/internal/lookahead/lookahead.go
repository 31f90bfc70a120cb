// Package lookahead chooses what to ask a remote chain for before the EVM is known to need it.
//
// Fetching each value as the EVM reaches it costs a round trip for each. So the node runs ahead: it answers every value
// that it lacks with a guess, notes the key, and goes on. It does that once for each of a few guesses, as any one of
// them may stop at a require that another passes. That is a round. The keys that a round found are fetched together,
// and rounds follow until a run needs no guess.
//
// A key that was worked out from a guess is garbage, and providers charge for it. Such a key differs from run to run,
// so a key that two runs agree on is taken as needed. The others are fetched only while the waste stays below what has
// proved useful.
package lookahead

import "github.com/ethereum/go-ethereum/common"

var (
	// One also reads as true, and as a reentrancy guard that has not been entered.
	One = common.Hash{31: 1}
	// Large reads as a large amount, both as a whole word and in each half of a slot that packs two amounts.
	Large = common.Hash{6: 0x10, 19: 0x10}
	// Guesses are what a round's runs give to the values that they lack.
	Guesses = [...]Guess{{}, {One, One}, {Large, Large}, {Value: One, Entry: Large}}
)

// Guess is one run's answers.
type Guess struct {
	Value common.Hash // for all but entries
	Entry common.Hash // for a slot whose number is a hash, as a mapping's entry is: often a balance
}

// Slot returns the guess for a slot.
func (g Guess) Slot(key common.Hash) common.Hash {
	if [16]byte(key[:16]) != [16]byte{} {
		return g.Entry
	}
	return g.Value
}

// mixed reports whether g shares its answers with two other guesses, so that to agree with those proves nothing.
func (g Guess) mixed() bool { return g.Value != g.Entry }

const (
	// MaxMisses ends a run, and so bounds a batch.
	MaxMisses = 1024
	// leastRunaway is how many keys of a run that did not end may count, when nothing has proved useful yet.
	leastRunaway = 16
)

// Run is what one run of a round read from the remote chain.
type Run[K comparable] struct {
	Guess   Guess
	Misses  []K // in the order of their first reads
	Runaway int // how many of the last of those a message read that had to be stopped, as it may loop on a guess

	read map[K]bool // the misses, and the keys of earlier rounds that it came upon
}

// Plan is the rounds of one piece of work. Its zero value is ready for the first.
type Plan[K comparable] struct {
	// Suspect, unless nil, tells the keys that are plainly made of a run's guess.
	Suspect func(key K, guess Guess) bool

	fetched map[K]bool // true once it has proved useful
	risked  map[K]bool // fetched although only one run asked for it
	useful  int
}

// NewRun starts a run.
func NewRun[K comparable](guess Guess) *Run[K] {
	return &Run[K]{Guess: guess, read: make(map[K]bool)}
}

// Miss notes a key that r had to guess.
func (r *Run[K]) Miss(key K) {
	if !r.read[key] {
		r.read[key], r.Misses = true, append(r.Misses, key)
	}
}

// Hit notes a key whose true value r has read.
func (p *Plan[K]) Hit(r *Run[K], key K) {
	if useful, fetched := p.fetched[key]; fetched && !useful {
		r.read[key] = true
	}
}

// MayBeGarbage reports whether r may have made a key of its guesses, as the run did for which the key was fetched.
// The zero that is found there would stop r at a require in every later round, so r does better to guess again.
func (p *Plan[K]) MayBeGarbage(r *Run[K], key K) bool {
	return len(r.Misses) > 0 && p.risked[key] && !p.fetched[key]
}

// Next returns the keys to fetch after a round.
func (p *Plan[K]) Next(round []*Run[K]) (keys []K) {
	if p.fetched == nil {
		p.fetched, p.risked = make(map[K]bool), make(map[K]bool)
	}
	p.countUseful(round)
	wasted := len(p.fetched) - p.useful
	take := func(key K) {
		if _, taken := p.fetched[key]; !taken {
			p.fetched[key], keys = false, append(keys, key)
		}
	}
	lists, votes, longest := p.trusted(round), make(map[K]int), 0
	for j, misses := range lists {
		if longest = max(longest, len(misses)); round[j].Guess.mixed() {
			continue
		}
		for i, key := range misses {
			if votes[key]++; votes[key] > 1 || i == 0 { // no guess came before a run's first miss
				take(key)
			}
		}
	}
	most := len(keys) + len(keys)/2 + 1 + p.useful - wasted
	for i := 0; i < longest; i++ { // the earlier a key comes, the fewer guesses it rests on
		for j, misses := range lists {
			if i < len(misses) && len(keys) < most && (p.Suspect == nil || !p.Suspect(misses[i], round[j].Guess)) {
				if _, taken := p.fetched[misses[i]]; !taken {
					p.risked[misses[i]] = true
				}
				take(misses[i])
			}
		}
	}
	return keys
}

// countUseful notes the fetched keys that two runs have read.
func (p *Plan[K]) countUseful(round []*Run[K]) {
	readers := make(map[K]int)
	for _, r := range round {
		for key := range r.read {
			if _, fetched := p.fetched[key]; fetched && !r.Guess.mixed() {
				if readers[key]++; readers[key] == 2 {
					p.fetched[key] = true
					p.useful++
				}
			}
		}
	}
}

// trusted returns each run's misses. Where one run ended and another did not, the other's guess may have kept a loop
// going, so its misses count only as far as would double what has proved useful.
func (p *Plan[K]) trusted(round []*Run[K]) [][]K {
	allRanAway := true
	for _, r := range round {
		allRanAway = allRanAway && r.Runaway > 0
	}
	lists := make([][]K, len(round))
	for i, r := range round {
		if lists[i] = r.Misses; !allRanAway {
			lists[i] = r.Misses[:len(r.Misses)-max(r.Runaway-max(leastRunaway, p.useful), 0)]
		}
	}
	return lists
}
