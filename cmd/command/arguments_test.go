package command

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/rpc"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// parseLine parses a command line as Main does, and returns what the command's action would be given.
func parseLine(args ...string) (given *cli.Context, err error) {
	app := newApp(Options{})
	app.Writer, app.ErrWriter = io.Discard, io.Discard
	app.Action = func(c *cli.Context) error {
		given = c
		return nil
	}
	eachCommand(app.Commands, func(command *cli.Command) { command.Action = app.Action })
	if args, err = normalizeArgs(app, append([]string{"tatami"}, args...)); err == nil {
		dropUnused(app, args)
		err = app.Run(args)
	}
	return given, err
}

func eachCommand(commands []*cli.Command, visit func(*cli.Command)) {
	for _, command := range commands {
		visit(command)
		eachCommand(command.Subcommands, visit)
	}
}

func TestFlagsMayStandAnywhere(t *testing.T) {
	for line, want := range map[string]string{
		"execute a f -1 --json -0x2":      "a f -1 -0x2|true|",
		"execute --json a -c -1,2 f":      "a f|true|-1,2",
		"execute a f --calldata=--json":   "a f|false|--json",
		"execute a f -- --json -c --":     "a f --json -c --|false|",
		"execute help h - --json=false":   "help h -|false|",
		"-c execute --json execute a f":   "a f|true|execute",
		"execute a f --json true":         "a f true|true|",
		"model get list --block 010 help": "list help|false|",
	} {
		c, err := parseLine(strings.Fields(line)...)
		if err != nil || c == nil {
			t.Fatalf("%s: %v", line, err)
		}
		got := strings.Join(c.Args().Slice(), " ") + "|" + strconv.FormatBool(c.Bool("json")) + "|" + c.String("calldata")
		if got != want || c.IsSet("block") && *flagValue[rpc.BlockNumberOrHash](c, "block").BlockNumber != 10 {
			t.Errorf("%s reads as %s, want %s", line, got, want)
		}
	}
}

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	eachCommand(commands(Options{}), func(command *cli.Command) {
		if !command.Hidden && !strings.Contains(command.Description, "Example") {
			t.Errorf("%s (%s) has none", command.Name, command.Usage)
		}
	})
}

func TestJSONHoldsNothingThatATerminalObeys(t *testing.T) {
	const text = "é\x1b\x7f\u009b\u202e\U000e0001"
	var out bytes.Buffer
	var back string
	if err := printJSON(&out, text); err != nil || json.Unmarshal(out.Bytes(), &back) != nil || back != text {
		t.Fatalf("%s reads back as %q: %v", &out, back, err)
	}
	if want := `"é\u001b\u007f\u009b\u202e\udb40\udc01"` + "\n"; out.String() != want {
		t.Errorf("got %s, want %s", &out, want)
	}
}

func TestStructsThatDoubleAreRefusedEarly(t *testing.T) {
	structs := []string{"S0=bool a"}
	for i := range 100 {
		held := "S" + strconv.Itoa(i)
		structs = append(structs, "S"+strconv.Itoa(i+1)+"="+held+" a,"+held+" b")
	}
	_, err := declareModel("M", nil, structs, []string{"bool k"}, []string{"S100 f"})
	if err == nil || !strings.Contains(err.Error(), "S7 has more than the 64 fields") {
		t.Error(err)
	}
}

// FuzzArguments gives words, with "|" between, to all that reads a client command's arguments.
func FuzzArguments(f *testing.F) {
	abi, err := abitype.ParseABI([]byte(`[{"name":"f","inputs":[
		{"name":"e","type":"uint8","internalType":"enum E","variants":["A","B"]},
		{"name":"v","type":"tuple","components":[{"name":"n","type":"int24"},{"name":"s","type":"string[]"}]},
		{"name":"b","type":"bytes32[2]"}]}]`))
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{
		"a|f|-1|--json|-c|2|--|--world", `B|{n: -1e3, s: ["x,y", z]}|[Name,Other]`, `0,-7,[],[a,b]`,
		"string:a:b|int8[]:[-1,0x2]|bool:true", "E=A,B|S=E e,uint8[] l|address k|S s,bytes b",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		words := strings.Split(line, "|")
		c, err := parseLine(append([]string{"execute", "system", "function"}, words...)...)
		if plain := !slices.ContainsFunc(words, isFlag) && !slices.Contains(words, "--"); plain && (err != nil || !slices.Equal(c.Args().Slice()[2:], words)) {
			t.Fatalf("the arguments did not arrive as they were given: %v", err)
		}

		for _, encode := range []func() (abitype.Entry, []byte, error){
			func() (abitype.Entry, []byte, error) { return encodeArgs(abi, "f", words) },
			func() (abitype.Entry, []byte, error) { return encodeList(abi, "f", line) },
		} {
			if function, data, err := encode(); err == nil {
				if _, err := abitype.Unpack(function.Inputs, data[4:]); err != nil {
					t.Fatalf("the calldata %x does not decode: %v", data, err)
				}
			}
		}
		if data, codes, err := parseMessage(words); err == nil {
			if _, _, fits := schema.DecodeMessage(data, codes); !fits {
				t.Fatalf("the message %x does not fit its types %v", data, codes)
			}
		}
		if last := len(words) - 1; last >= 3 {
			if model, err := declareModel("M", words[:1], words[1:last-1], words[last-1:last], words[last:]); err == nil {
				if _, err := schema.Decode("M", model.Encode()); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
}
