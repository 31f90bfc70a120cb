package config

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/tatami/tatami/internal/world/example"
)

const game = `[world]
name = "spawn_move"

[enums]
Direction = ["None", "Left", "Right", "Up", "Down"]

[structs]
Vec2 = ["uint32 x", "uint32 y"]

[models.Position]
keys = ["address player"]
fields = ["Vec2 vec"]

[models.Moves]
keys = ["address player"]
fields = ["uint8 remaining", "Direction last_direction"]

[systems.actions]
source = "src/Actions.sol"
writes = ["Position", "Moves"]
`

func TestEverySpellingGivesTheExampleGame(t *testing.T) {
	for name, text := range map[string]string{
		"as documented":   game,
		"single quotes":   strings.ReplaceAll(game, `"`, `'`),
		"loose spaces":    strings.ReplaceAll(game, "uint32 ", " uint32 \t"),
		"a line for each": strings.NewReplacer(`["`, "[\n  \"", `"]`, "\", # a comment\n]").Replace(game),
		"a Windows path":  strings.Replace(game, `"src/Actions.sol"`, `'.\src\Actions.sol'`, 1),
		"inline tables": strings.Replace(game, "[models.Position]\nkeys = [\"address player\"]\nfields = [\"Vec2 vec\"]",
			"[models]\nPosition = {keys = [\"address player\"], fields = [\"Vec2 vec\"]}", 1),
	} {
		c, err := Parse("tatami.toml", []byte(text))
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		c.Systems[0].Place = ""
		actions := System{Name: "actions", Source: "src/Actions.sol", Contract: "Actions", Writes: []string{"Position", "Moves"}}
		if !reflect.DeepEqual(c.Models, example.Models()) || !reflect.DeepEqual(c.Systems, []System{actions}) {
			t.Errorf("%s: got %+v", name, c)
		}
	}
}

func TestTheManualsExampleIsValid(t *testing.T) {
	page, err := os.ReadFile("../../../../../docs/projects.md")
	if err != nil {
		t.Fatal(err)
	}
	c, err := Parse("tatami.toml", regexp.MustCompile("(?s)```toml(.*?)```").FindSubmatch(page)[1])
	if err != nil || !c.Rooms || !c.Models[0].Indexed || c.RPCURL != "http://127.0.0.1:8546" {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestAMistakeHasItsPlaceAndItsMend(t *testing.T) {
	for _, test := range []struct{ from, to, want string }{
		{`name =`, "name = \"a\"\nroom = true\n#", `3:1: unknown key "room" in [world]: did you mean "rooms"?`},
		{`[enums]`, "[extras]\n[enums]", `4:2: unknown key "extras" at the top: use format, world, chain, enums, structs, models`},
		{`[enums]`, "[chain]\nrpc-url = 'x'\n[enums]", `5:1: unknown key "rpc-url" in [chain]: did you mean "rpc_url"?`},
		{`writes =`, `write =`, `20:1: unknown key "write" in system actions: did you mean "writes"?`},
		{`uint32 x`, `u32 x`, `8:9: unknown type "u32": did you mean "uint32"?`},
		{`Vec2 vec`, `Vec3 vec`, `12:11: unknown type "Vec3": did you mean "Vec2"?`},
		{`Vec2 vec`, `felt252 vec`, `12:11: unknown type "felt252": use bool, uintN`},
		{`Vec2 vec`, `Vec2[0] vec`, `12:11: "Vec2[0]" is not an array's type: write Vec2[], or with a length from 1 to 8192, as in Vec2[4]`},
		{`Vec2 vec`, `Vec2[64][65] vec`, `10:9: model "Position": its arrays of fixed length take a record past the limit of 8192 values`},
		{`"uint32 y"]`, "\"uint32 y\"]\nA = [\"Vec2[] a\", \"Vec2[] b\", \"Vec2[] c\"]\nB = [\"A[] a\", \"A[] b\", \"A[] c\", \"A[] d\"]", `10:1: struct B has 88 parts`},
		{`address player`, `uint8[2] player`, `11:9: key player is a uint8[2], and a key must be of fixed size, and no array`},
		{`keys = ["address player"]`, "keys = []\nindexed = true", `12:1: model Position is a singleton, with no keys to list: remove indexed`},
		{`uint32 x`, `x: uint32`, `8:9: "x: uint32" is not a type and then a name: write it as in "uint32 x"`},
		{`keys = ["address player"]`, ``, `10:9: model Position has no key field: add one, as in keys = ["address player"], or write keys = [] for a singleton`},
		{"keys = [\"address player\"]\nfields = [\"Vec2 vec\"]", `keys = []`, `10:9: model Position has no key and no field: add a field`},
		{`address player`, `string player`, `11:9: key player is a string, and a key must be of fixed size, and no array: use its hash`},
		{`"uint32 y"]`, "\"Box box\"]\nBox = [\"Vec2 corner\"]", `9:8: a cycle of structs, Vec2 > Box > Vec2: a struct cannot hold itself`},
		{`uint32 y`, `uint32 X`, `8:21: member X is a duplicate of member x: rename one`},
		{`Vec2 vec`, `Vec2 player`, `12:11: field player is a duplicate of key player: rename one`},
		{`"Up"`, `"Left"`, `5:39: variant Left is a duplicate of variant Left: rename one`},
		{`[models.Moves]`, `[models.Position]`, `14:2: table Position already exists: remove or rename one of the two`},
		{`[structs]`, "[structs]\nMoves = [\"bool b\"]", `15:9: model Moves is a duplicate of struct Moves: rename one`},
		{`"Moves"]`, `"Position"]`, `20:23: Position is a duplicate in writes: remove one`},
		{`uint8 remaining`, `uint8 days`, `16:11: "days" is a reserved word in Solidity: rename the field, say to days_`},
		{`[structs]`, "[structs]\nSystem = [\"bool b\"]", `8:1: "System" is a reserved word in the generated code: rename the struct, say to GameSystem`},
		{`systems.actions`, `systems.rooms`, `18:10: "rooms" is a reserved word, the name of a built-in contract: rename the system`},
		{`"Moves"]`, `"Move"]`, `20:23: system actions writes unknown model "Move": did you mean "Moves"?`},
		{`"Moves"]`, `"Health"]`, `20:23: system actions writes unknown model "Health": declare it under [models], or remove it here`},
		{`["Position", "Moves"]`, `"Position"`, `20:1: writes has the wrong form: write it as in writes = ["Position"]`},
		{`[systems.actions]`, `[[systems]]`, `18:3: systems has the wrong form: write it as in [systems.actions]`},
		{`src/Actions.sol`, `../Actions.sol`, `19:1: source "../Actions.sol" is not a path inside the project`},
		{`src/Actions.sol`, `src/actions.cairo`, `19:1: source "src/actions.cairo" is neither Solidity nor Go`},
		{`"spawn_move"`, `"my game"`, `2:1: "my game" is not a name: use a letter`},
		{`uint32 y`, `uint32 y}/*`, `8:21: "y}/*" is not a name`},
		{`"spawn_move"`, `“spawn_move”`, `2:8: TOML allows no U+201C '“' here: use plain spaces, straight quotes`},
		{`name = `, "name =\u00a0", `2:7: TOML allows no U+00A0 here`},
		{`"spawn_move"`, `spawn_move`, `2:8: this is not TOML`},
		{`[world]`, "format = 2\nnovelty = 1\n[world]", `1:1: format 2 is not one that this Tatami reads, which is 1: install a newer Tatami`},
	} {
		_, err := Parse("tatami.toml", []byte(strings.Replace(game, test.from, test.to, 1)))
		if err == nil || !strings.HasPrefix(err.Error(), "tatami.toml:"+test.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s for %s:\n got %v\nwant tatami.toml:%s, and no other line", test.to, test.from, err, test.want)
		}
	}
}

func TestMistakesComeTogetherAndInOrder(t *testing.T) {
	_, err := Parse("tatami.toml", []byte(strings.NewReplacer("source", "src", "name", "title", "uint8", "u8").Replace(game)))
	if err == nil {
		t.Fatal("no error")
	}
	got := regexp.MustCompile(`(?m)^tatami.toml:\d+`).FindAllString(err.Error(), -1)
	if want := strings.Fields("tatami.toml:1 tatami.toml:2 tatami.toml:16 tatami.toml:18 tatami.toml:19"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", err)
	}
}

func TestSizeLimit(t *testing.T) {
	full := game + strings.Repeat("#", MaxSize-len(game))
	if _, err := Parse("tatami.toml", []byte(full)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := Parse("tatami.toml", []byte(full+"#")); err == nil || !strings.Contains(err.Error(), "the limit is 131072") {
		t.Errorf("past the limit: %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(game)
	f.Add(shop)
	f.Add("[[models]]\n[[models.A]]\nkeys = [[1], {a = 2}]\n[structs.B]\n[world]\nname.x = 1\nrooms = true")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := Parse("tatami.toml", []byte(text))
		if err != nil {
			return
		}
		for _, model := range c.Models {
			if err := model.Check(); err != nil {
				t.Errorf("accepted a model that a world refuses: %v", err)
			}
		}
	})
}
