package artifacts

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
)

// code pushes an immutable and a library's address, and ends with metadata.
func code(immutable, library, hash string) string {
	return "7f" + strings.Repeat(immutable, 32) + "73" + library + "00a264697066735822" + strings.Repeat(hash, 34) + "64736f6c634300081e0033"
}

func artifact(name, runtime, path, text string) string {
	return fmt.Sprintf(`{"abi": [], "id": 0, "bytecode": {"object": "0x60%s"},
		"deployedBytecode": {"object": "0x%[1]s", "sourceMap": "13:15:0", "immutableReferences": {"1": [{"start": 1, "length": 32}]}},
		"metadata": {"settings": {"compilationTarget": {%q: %q}}, "sources": {%[2]q: {"keccak256": "%[4]s"}}}}`,
		runtime, path, name, crypto.Keccak256Hash([]byte(text)))
}

func project(t *testing.T, files map[string]string) (*Store, *[]error) {
	dir, warnings := t.TempDir(), new([]error)
	files["out/build-info/1.json"] = `{"source_id_to_path": {"0": "A.sol"}}`
	for path, text := range files {
		path = filepath.Join(dir, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return New(dir, func(err error) { *warnings = append(*warnings, err) }), warnings
}

var placeholder, address = "__$" + strings.Repeat("a", 34) + "$__", strings.Repeat("12", 20)

func TestCodeGetsANameOnlyIfOneFitsBest(t *testing.T) {
	store, warnings := project(t, map[string]string{
		"out/A.sol/A.json":     artifact("A", code("00", placeholder, "aa"), "A.sol", ""),
		"out/A.sol/B.json":     artifact("B", code("00", placeholder, "bb"), "A.sol", ""),
		"out/A.sol/C.json":     artifact("C", code("00", address, "cc"), "A.sol", ""),
		"out/A.sol/Wrong.json": artifact("Wrong", code("01", placeholder, "dd"), "A.sol", ""),
	})
	other := strings.Repeat("34", 20)
	for deployed, want := range map[string]string{
		code("07", other, "aa"): "A", code("07", other, "bb"): "B", code("07", address, "cc"): "C",
		code("07", other, "ee"): "", code("01", other, "dd"): "", "00" + code("07", other, "aa"): "",
	} {
		got := ""
		if program := store.Runtime(common.FromHex(deployed)); program != nil {
			got = program.Name
		}
		if got != want {
			t.Errorf("%s is named %q, want %q", deployed, got, want)
		}
	}
	if len(*warnings) != 1 || !strings.Contains((*warnings)[0].Error(), "Wrong.json") {
		t.Errorf("the warnings are %v", *warnings)
	}
}

func TestADamagedArtifactIsLeftOutWithNobodyToWarn(t *testing.T) {
	store, _ := project(t, map[string]string{
		"out/A.sol/A.json":   artifact("A", code("00", address, "aa"), "A.sol", ""),
		"out/A.sol/Cut.json": "{",
	})
	if contracts := New(store.dir, nil).all(); len(contracts) != 1 || contracts[0].Name != "A" {
		t.Errorf("the contracts are %v, want only A", contracts)
	}
}

func TestOnlyTheTextThatWasCompiledIsRead(t *testing.T) {
	const text = "contract A {\nfunction f() {}\n}"
	for onDisk, want := range map[string]bool{text: true, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"): true, text + "// a secret": false} {
		runtime := code("00", address, "aa")
		store, _ := project(t, map[string]string{"A.sol": onDisk, "out/A.sol/A.json": artifact("A", runtime, "A.sol", text)})
		if function := store.Runtime(common.FromHex(runtime)).Steps()[0].Function; (function != nil) != want {
			t.Errorf("with %q on disk, the function is %+v", onDisk, function)
		}
	}
}

// Hardhat 3 keeps solc's input and output in two files, and puts "project/" before the project's own sources.
func TestHardhat3sBuildInfoIsRead(t *testing.T) {
	const text = "contract A {\nfunction f() {}\n}"
	runtime := code("00", address, "aa")
	store, warnings := project(t, map[string]string{
		"contracts/A.sol":                  text,
		"artifacts/build-info/solc-1.json": fmt.Sprintf(`{"_format": "hh3-sol-build-info-1", "input": {"sources": {"project/contracts/A.sol": {"content": %q}}}}`, text),
		"artifacts/build-info/solc-1.output.json": `{"_format": "hh3-sol-build-info-output-1", "output": {"sources": {"project/contracts/A.sol": {"id": 0}},
			"contracts": {"project/contracts/A.sol": {"A": {"abi": [], "evm": {"bytecode": {"object": "60` + runtime + `"},
			"deployedBytecode": {"object": "` + runtime + `", "sourceMap": "13:15:0"}}}}}}}`,
	})
	program := store.Runtime(common.FromHex(runtime))
	if program == nil || len(*warnings) > 0 {
		t.Fatalf("the code has no contract; the warnings are %v", *warnings)
	}
	if f := program.Steps()[0].Function; f == nil || f.Name != "f" || f.File.Path != "contracts/A.sol" || !program.IsCurrent(f.File) {
		t.Errorf("its first instruction is of %+v", f)
	}
}

func TestCodeThatOutlivesItsArtifactTakesNoIdsFromALaterBuild(t *testing.T) {
	runtime := code("00", address, "aa")
	imports := fmt.Sprintf(`"sources": {"B.sol": {"keccak256": "%s"}, "C.sol": {"keccak256": "%[1]s"}, `, crypto.Keccak256Hash(nil))
	store, _ := project(t, map[string]string{"out/A.sol/A.json": strings.Replace(artifact("A", runtime, "A.sol", ""), `"sources": {`, imports, 1)})
	build := func(second string) {
		text := fmt.Sprintf(`{"source_id_to_path": {"0": "A.sol", "1": %q}}`, second)
		if err := os.WriteFile(filepath.Join(store.dir, "out/build-info/1.json"), []byte(text+strings.Repeat(" ", int(store.version.Load()))), 0o644); err != nil {
			t.Fatal(err)
		}
		store.refresh()
	}
	build("B.sol")
	program := store.Runtime(common.FromHex(runtime))
	if err := os.RemoveAll(filepath.Join(store.dir, "out/A.sol")); err != nil {
		t.Fatal(err)
	}
	build("C.sol")
	if second := program.sources()[1]; second != nil && second.path != "B.sol" {
		t.Errorf("source 1 is taken to be %s", second.path)
	}
}

func TestIdsOnWhichBuildsDisagreeAreLeftOut(t *testing.T) {
	now := time.Now()
	builds := []build{{map[int]string{0: "A", 1: "B", 2: "D"}, now.Add(-time.Hour)}, {map[int]string{0: "A", 1: "C", 2: "D"}, now}}
	if got := fmt.Sprint(pathsIn(builds, 0, "A", now.Add(-time.Second))); got != "map[0:A 1:C 2:D]" {
		t.Errorf("by the clock: %s", got)
	}
	if got := fmt.Sprint(pathsIn(builds, 0, "A", now.Add(time.Hour))); got != "map[0:A 1: 2:D]" {
		t.Errorf("after a copy: %s", got)
	}
}

func TestTheStandardsHaveTheirInterfaceIDs(t *testing.T) {
	// ERC-165 gives an interface the exclusive or of its selectors.
	want := map[string]uint32{"ERC20": 0x36372b07, "ERC721": 0x80ac58cd, "ERC1155": 0xd9b67a26, "ERC4626": 0x36372b07 ^ 0x87dfe5a0}
	for _, s := range standards() {
		var id uint32
		for _, selector := range s.required {
			id ^= selector
		}
		if id != want[s.name] || len(s.abi.parsed().Errors) == 0 || len(s.abi.parsed().Events) == 0 {
			t.Errorf("%s has the id %#x", s.name, id)
		}
	}
}

func FuzzArtifact(f *testing.F) {
	f.Add(artifact("A", code("00", placeholder, "aa"), "A.sol", ""), common.FromHex(code("07", address, "aa")))
	f.Fuzz(func(t *testing.T, text string, deployed []byte) {
		shapeOf(deployed)
		var a forgeArtifact
		if json.Unmarshal([]byte(text), &a) != nil {
			return
		}
		if c, _ := a.contract("", time.Time{}, nil); c != nil {
			c.creation.fitCreation(deployed)
			c.runtime.fitRuntime(deployed)
			if locate(&c.runtime, nil); c.runtime.fitRuntime(c.runtime.code) != same {
				t.Fatal("the code does not fit itself")
			}
		}
	})
}
