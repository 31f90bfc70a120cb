package wallet

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"crypto/sha256"

	"github.com/ethereum/go-ethereum/accounts"
	"github.com/ethereum/go-ethereum/common"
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
	if got := MnemonicFromSeed(0); got != want {
		t.Errorf("got %q", got)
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

// The phrases and addresses are those of `cast wallet new-mnemonic --entropy`.
func TestMnemonicsOfEveryLength(t *testing.T) {
	for _, c := range []struct{ entropy, mnemonic, address string }{
		{"0000010203040506070809f0f1f2f3f4", "abandon abandon dog alcohol doctor loan bring abuse valley moon rude trouble", "0xf0BCD4210EDAABA87FA345CA4ca36911F6e7B108"},
		{"00112233445566778899aabbccddeeff01234567", "abandon math mimic master filter design carbon crystal rookie group knife wrap banana pencil original", "0x4a0D53DBBc34902B03BEAc6fF69567493C26Df19"},
		{"ffffffffffffffffffffffffffffffffffffffffffffffff", "zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo when", "0xbb2Ca357e5780141f34500D43E492bEe15531211"},
		{"0123456789abcdef0123456789abcdef0123456789abcdef01234567", "abuse boss fly battle rubber wasp afraid hamster guide essence vibrant task banana pencil owner cube social job emotion member know", "0x4900ee32638375ecF6b2C84f1eE5f1c832012B7c"},
		{"fedcba9876543210fedcba9876543210fedcba9876543210fedcba9876543210", "yard total plastic uncover drip anchor window nuclear observe razor arrive capable universe front gift skin craft margin rescue inside manual claw sign balance", "0xA1e10efdDAf2262E580012BC8420b0e41c3FECef"},
	} {
		if got := mnemonicOf(common.FromHex(c.entropy)); got != c.mnemonic {
			t.Errorf("%s is spelled %q", c.entropy, got)
		}
		if accounts, err := Derive(c.mnemonic, "", 1); err != nil || accounts[0].Address.Hex() != c.address {
			t.Errorf("%q gives %v, %v", c.mnemonic, accounts, err)
		}
	}
}

func TestTheWordListIsBIP39s(t *testing.T) {
	const published = "2f5eed53a4727b4bf8880d8f3f199efc90e58503646d9ff8eff3a2ed3b24dbda"
	if got := fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(wordList(), "\n")+"\n"))); got != published || !slices.IsSorted(wordList()) {
		t.Errorf("its SHA-256 is %s, or it is not sorted", got)
	}
}
