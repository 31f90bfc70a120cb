package wallet

import (
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/accounts"
)

func TestDerive(t *testing.T) {
	abandon := strings.Repeat("abandon ", 11) + "about"
	for _, c := range []struct {
		mnemonic, path string
		index          int
		want           string
	}{
		{"", "", 0, "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266"},
		{"", "m/44'/60'/0'/0", 9, "0xa0Ee7A142d267C1f36714E4a8F75612F20a79720"},
		{"  " + strings.ReplaceAll(DefaultMnemonic, " ", "  ") + "\n", "", 1, "0x70997970C51812dc3A010C7d01b50e0d17dc79C8"},
		{"", "m/44h/60h/0h/0/", 1, "0x70997970C51812dc3A010C7d01b50e0d17dc79C8"},
		{"\ufeff" + DefaultMnemonic, " m/044H/60'/0h/0/\r", 1, "0x70997970C51812dc3A010C7d01b50e0d17dc79C8"},
		{abandon, "", 0, "0x9858EfFD232B4033E47d90003D41EC34EcaEda94"},
	} {
		accounts, err := Derive(c.mnemonic, c.path, c.index+1)
		if err != nil || accounts[c.index].Address.Hex() != c.want {
			t.Errorf("Derive(%q, %q) = %v, %v; want %s", c.mnemonic, c.path, accounts, err, c.want)
		}
	}
}

func TestDeriveNamesWhatIsWrong(t *testing.T) {
	for _, c := range []struct {
		mnemonic, path string
		count          int
		want           string
	}{
		{strings.Repeat("test ", 12), "", 1, "checksum"},
		{"not a phrase", "", 1, "words, not 3"},
		{strings.Replace(DefaultMnemonic, "junk", "jnuk", 1), "", 1, `word 12 of the mnemonic, "jnuk"`},
		{"", "m/2147483648", 1, `"2147483648" is not`},
		{"", "m/44//0", 1, "derivation path"},
		{"", "44/60", 1, "derivation path"},
		{"", "m/x", 1, "derivation path"},
		{"", "", -1, "accounts"},
		{"", "", MaxAccounts + 1, "accounts"},
	} {
		if _, err := Derive(c.mnemonic, c.path, c.count); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("Derive(%q, %q, %d) = %v, want an error with %s", c.mnemonic, c.path, c.count, err, c.want)
		}
	}
}

func TestNewMnemonicCanBeDerivedFrom(t *testing.T) {
	mnemonic, err := NewMnemonic(24)
	if err != nil || len(strings.Fields(mnemonic)) != 24 {
		t.Fatalf("NewMnemonic(24) = %q, %v", mnemonic, err)
	}
	if _, err := Derive(mnemonic, "", 1); err != nil {
		t.Fatal(err)
	}
	if _, err := NewMnemonic(13); err == nil {
		t.Fatal("13 words were accepted")
	}
}

func TestKnownKeysAreTheDerivedOnes(t *testing.T) {
	listed, err := Derive("", "", len(knownKeys))
	if err != nil {
		t.Fatal(err)
	}
	derived, err := Derive("", "", len(knownKeys)+1)
	if err != nil {
		t.Fatal(err)
	}
	for i, account := range listed {
		if account.Address != derived[i].Address || !account.Key.Equal(derived[i].Key) {
			t.Errorf("account %d is listed as %s, and derived as %s", i, account.Address, derived[i].Address)
		}
	}
}

func TestMnemonicFromSeedIsAnvils(t *testing.T) {
	const want = "leisure need topic clown code attend earn lounge baby omit vault crunch"
	if got, err := MnemonicFromSeed(0); got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzParsePath(f *testing.F) {
	f.Add("m/44'/60h/0H/0x1/")
	f.Fuzz(func(t *testing.T, path string) {
		if steps, err := parsePath(path); err == nil && len(steps) > 0 {
			again, err := parsePath(accounts.DerivationPath(steps).String())
			if err != nil || !slices.Equal(again, steps) {
				t.Fatalf("%v reads back as %v: %v", steps, again, err)
			}
		}
	})
}
