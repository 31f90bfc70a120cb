package source

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

const text = `// function comment() {
interface I { function declared() external; }
function free(uint a) pure { /* } */ a; }
contract A is B({x: 1}) {
	struct S { function() external hook; }
	function(uint) internal pointer = free;
	modifier only() { _; }
	constructor() B(S({hook: this.f})) { }
	function f() external only { string memory s = "}\""; assembly { function inner() {} } }
	receive() external payable {}
}`

func TestFunctionsAreFoundByBraces(t *testing.T) {
	file := Parse("A.sol", text)
	var got []string
	for _, f := range file.Functions() {
		first, _ := file.Line(f.Start)
		last, _ := file.Line(f.End - 1)
		got = append(got, fmt.Sprint(f.Contract, ".", f.Name, ":", first, "-", last))
	}
	if want := ".free:3-3 A.only:7-7 A.constructor:8-8 A.f:9-9 A.receive:10-10"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
	at := strings.Index(text, "inner")
	if f := file.FunctionAt(at, at+5); f == nil || f.Name != "f" || len(f.Mentions("only")) != 1 || file.FunctionAt(at, len(text)) != nil {
		t.Errorf("the function around inner is %+v", f)
	}
}

func TestAMapRepeatsWhatItLeavesOut(t *testing.T) {
	got, err := ParseMap("1:2:0:-:0;;4::1:i;-1:-1::o", 4)
	if want := []Range{{1, 3, 0, '-'}, {1, 3, 0, '-'}, {4, 6, 1, 'i'}, {-1, -2, -1, 'o'}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, damaged := range []string{"1:x", ";;;;", "99999999999"} {
		if _, err := ParseMap(damaged, 4); err == nil {
			t.Errorf("%q was read", damaged)
		}
	}
}

func FuzzSourceAndMap(f *testing.F) {
	f.Add(text, "70:9:0;200:1")
	f.Fuzz(func(t *testing.T, text, sourceMap string) {
		file := Parse("A.sol", text)
		ranges, _ := ParseMap(sourceMap, 100)
		for _, r := range ranges {
			if function := file.FunctionAt(r.Start, r.End); function != nil && r.File >= 0 {
				if _, line := file.Line(r.Start); !strings.Contains(text, line) || function.End > len(text) {
					t.Fatalf("%+v is on the line %q", r, line)
				}
			}
		}
	})
}
