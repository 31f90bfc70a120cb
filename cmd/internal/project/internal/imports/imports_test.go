package imports

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestGatherFindsFilesWhereForgeDoes(t *testing.T) {
	top := t.TempDir()
	for name, text := range map[string]string{
		"game/src/Game.sol": `// import "Commented.sol";
			import {A} from "./parts/A.sol"; import * as B from 'solmate/B.sol';
			import "@scope/pkg/C.sol"; /* import "Commented.sol"; */
			contract Game { string s = "import 'Quoted.sol';"; }`,
		"game/src/parts/A.sol":          `import "../Game.sol"; import "x/D.sol";`,
		"game/lib/solmate/src/B.sol":    `import "x/D.sol";`,
		"game/new/D.sol":                ``,
		"game/old/D.sol":                ``,
		"game/src/Broken.sol":           "\nimport \"./Gone.sol\";",
		"node_modules/@scope/pkg/C.sol": ``,
	} {
		path := filepath.Join(top, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	dir := filepath.Join(top, "game")
	r := Resolver{Dir: dir, Remappings: []string{"solmate/=lib/solmate/src/", "lib/solmate/:x/=old/", "x/=new/"}, Read: os.ReadFile}

	sources, err := r.Gather([]string{"src/Game.sol"})
	want := strings.Fields("@scope/pkg/C.sol lib/solmate/src/B.sol new/D.sol old/D.sol src/Game.sol src/parts/A.sol")
	if got := slices.Sorted(maps.Keys(sources)); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := r.Gather([]string{"src/Broken.sol"}); err == nil || !strings.HasPrefix(err.Error(), `src/Broken.sol:2: there is no file "src/Gone.sol"`) {
		t.Errorf("a missing import: %v", err)
	}
}
