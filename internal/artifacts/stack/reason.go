package stack

import (
	"slices"

	"github.com/ethereum/go-ethereum/accounts/abi"

	"github.com/tatami/tatami/internal/artifacts"
	"github.com/tatami/tatami/internal/artifacts/source"
	"github.com/tatami/tatami/world/abitype"
)

// reasonIn returns how a program's source would spell the cause of a revert: a string in quotes, or an error's name.
func reasonIn(program *artifacts.Program, output []byte) string {
	const longest = 1024
	if program == nil || len(output) < 4 || len(output) > longest {
		return ""
	}
	if text, err := abi.UnpackRevert(output); err == nil {
		return `"` + text + `"`
	}
	custom, _ := abitype.Find(program.ABI().Errors, output[:4])
	return custom.Name
}

// withCalled begins a stack with the external function that was called, if the source map has not shown it and only
// one function can be it.
func withCalled(program *artifacts.Program, stack []activation, called string) []activation {
	if len(stack) > 0 && stack[0].function.Name == called {
		return stack
	}
	candidates := slices.DeleteFunc(program.Functions(), func(f *source.Function) bool {
		return f.Name != called || len(stack) > 0 && f.Mentions(stack[0].function.Name) == nil || len(stack) == 0 && f.Contract != program.Name
	})
	if len(candidates) != 1 {
		return stack
	}
	return withCallSites(slices.Concat([]activation{{function: candidates[0], at: -1}}, stack))
}

// withReason ends a stack where the reason stands, if the source map has not led there and the reason stands just once
// in all the functions that can have been running.
func withReason(program *artifacts.Program, mapped []activation, reason string) []activation {
	if len(mapped) == 0 || reason == "" {
		return mapped
	}
	if last := mapped[len(mapped)-1]; last.at >= 0 && last.function.Mentions(reason) != nil {
		return mapped
	}
	all, stack := program.Functions(), withoutInlined(mapped)
	reached := []*source.Function{stack[len(stack)-1].function}
	callerOf := map[*source.Function]*source.Function{}
	var found []activation
	for i := 0; i < len(reached) && len(found) <= 1; i++ {
		for _, at := range reached[i].Mentions(reason) {
			found = append(found, activation{function: reached[i], at: at, end: at + 1})
		}
		for _, callee := range all {
			if reached[i].Mentions(callee.Name) == nil {
				continue
			}
			if slices.Contains(reached, callee) {
				callerOf[callee] = nil // there are several ways to it
			} else {
				reached, callerOf[callee] = append(reached, callee), reached[i]
			}
		}
	}
	if len(found) != 1 {
		return mapped
	}
	for caller := callerOf[found[0].function]; caller != nil; caller = callerOf[caller] {
		found = slices.Insert(found, 0, activation{function: caller, at: -1})
	}
	if stack[len(stack)-1].function == found[0].function {
		stack = stack[:len(stack)-1]
	}
	return withCallSites(slices.Concat(stack, found))
}
