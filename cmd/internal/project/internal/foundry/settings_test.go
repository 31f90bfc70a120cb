package foundry

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tatami/tatami/cmd/internal/solc"
)

func settingsOf(t *testing.T, files map[string]string) (solc.Settings, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Settings(dir, os.ReadFile, "0.8.30", "tatami/=ours/")
}

func TestWithoutForgeSettingsAreHonoured(t *testing.T) {
	files := map[string]string{
		File: `[profile.default]
			solc = "0.8.30"
			evm-version = "Cancun"
			optimizer-runs = 5
			libs = ["dependencies", "node_modules"]
			remappings = ["@oz/=dependencies/oz"]
			fuzz = { runs = 1 }
			[profile.ci]
			via-ir = true
			optimizer_runs = 7
			cbor_metadata = false`,
		RemappingsFile:                   "a=b\r\n",
		"dependencies/solmate/src/A.sol": "",
		"node_modules/viem/index.js":     "",
	}
	want := solc.Settings{
		EVMVersion: "cancun", Optimize: true, Runs: 5, AppendCBOR: true, BytecodeHash: "ipfs",
		Remappings: []string{"solmate/=dependencies/solmate/src/", "tatami/=ours/", "@oz/=dependencies/oz/", "a/=b/"},
	}
	if got, err := settingsOf(t, files); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	t.Setenv("FOUNDRY_PROFILE", "ci")
	want.ViaIR, want.Runs, want.AppendCBOR, want.BytecodeHash = true, 7, false, "none"
	if got, err := settingsOf(t, files); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("in the profile ci, got %+v, %v", got, err)
	}
}

func TestWithoutForgeWhatCannotBeHonouredIsRefusedByName(t *testing.T) {
	for _, test := range []struct{ line, variable, want string }{
		{line: `solc = "0.8.28"`, want: `solc is "0.8.28", and the compiler at hand is 0.8.30`},
		{line: `solc-version = "0.8.28"`, want: `solc is "0.8.28"`},
		{line: `revert-strings = "strip"`, want: "only forge can honour revert_strings"},
		{line: "[profile.default.optimizer_details]\nyul = false", want: "only forge can honour optimizer_details"},
		{line: `extends = "base.toml"`, want: "only forge can honour extends"},
		{line: `via_ir = "yes"`, want: "ViaIR"},
		{variable: "FOUNDRY_VIA_IR", want: "$FOUNDRY_VIA_IR overrides it"},
		{variable: "FOUNDRY_PROFILE", want: `there is no profile "true"`},
	} {
		t.Run(test.want, func(t *testing.T) {
			if test.variable != "" {
				t.Setenv(test.variable, "true")
			}
			if _, err := settingsOf(t, map[string]string{File: "[profile.default]\n" + test.line}); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func FuzzProfile(f *testing.F) {
	f.Add("[profile.default]\nvia-ir = true\nlibs = ['a']\n[profile.ci]\nsolc = 1")
	f.Fuzz(func(_ *testing.T, text string) { _ = new(profile).read([]byte(text)) })
}
