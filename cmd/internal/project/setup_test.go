package project_test

import (
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/cmd/internal/project"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/client"
)

const (
	// onlyWorld reverts unless the caller is the address in the Base's world slot.
	onlyWorld = "7fb53127684a568b3173ae13b9f8a6016e243e63b6e8ee1178d6a717850b5d6103" + "543314602a575f5ffd5b"
	// countCall adds one to slot 0, and puts the first argument in slot 1.
	countCall = "5f546001015f55" + "600435600155" + "00"
	// keepArgument is creation code that puts its last argument in slot 0, and keepSender its caller.
	keepArgument = "6020602038035f39" + "5f515f55" + "60016020f3"
	keepSender   = "335f55" + "60016020f3"
)

func shopWith(code string) project.ManifestSystem {
	shop := compiled("shop", common.FromHex(code))
	shop.ABI = []byte(`[{"type":"function","name":"init","inputs":[{"name":"token","type":"address"}]}]`)
	return shop
}

// newShop is a stage with a contract that names a system, whose init names the contract.
func newShop(t *testing.T) *stage {
	s := newStage(t, tatami.Config{})
	s.systems = append(s.systems, shopWith(onlyWorld+countCall))
	s.contracts = []project.ManifestContract{{
		Name: "gold", CreationCode: common.FromHex(keepArgument), ABI: []byte(`[{"type":"constructor","inputs":[{"name":"minter","type":"address"}]}]`),
	}}
	s.setup = "[contracts.gold]\nsource = 'Gold.sol'\nargs = ['@shop']\n[systems.shop]\nsource = 'Shop.sol'\ninit = ['@gold']\n"
	return s
}

func (s *stage) slot(account common.Address, slot int64) common.Hash {
	return common.Hash(must(s.devnet.Client().StorageAt(s.Context(), account, common.BigToHash(big.NewInt(slot)), nil)))
}

func (s *stage) forget() { must(0, os.Remove(filepath.Join(s.dir, "deployments.json"))) }

func (s *stage) warns(want string) {
	s.Helper()
	if warnings := must(s.plan()).Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], want) {
		s.Errorf("the warnings are %q, want one with %q", warnings, want)
	}
}

// checkout returns a colleague's copy of the project as it is now.
func (s *stage) checkout() *stage {
	other := *s
	other.dir, other.systems = s.TempDir(), slices.Clone(s.systems)
	must(0, os.CopyFS(other.dir, os.DirFS(s.dir)))
	return &other
}

func (s *stage) changeCode(system int) {
	old := s.systems[system]
	code := append(slices.Clone(old.CreationCode[len(executor.CreationCode(nil)):]), 0)
	next := compiled(old.Name, code)
	s.systems[system].ClassHash, s.systems[system].CreationCode = next.ClassHash, next.CreationCode
}

func TestSetUpRunsOnceByTheChainsWord(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.migrate()
	d := must(project.Deployments(s.dir))[0]
	shop, gold := d.Systems["shop"], d.Contracts["gold"]
	if common.BytesToAddress(s.slot(gold.Address, 0).Bytes()) != shop || common.BytesToAddress(s.slot(shop, 1).Bytes()) != gold.Address {
		t.Error("the contract and the system do not know each other")
	}
	created := must(s.devnet.Client().TransactionReceipt(t.Context(), gold.Transaction)).BlockNumber
	if len(must(s.devnet.Client().CodeAt(t.Context(), gold.Address, created.Sub(created, common.Big1)))) > 0 || common.BytesToAddress(gold.Args) != shop {
		t.Errorf("recorded %+v", gold)
	}

	s.forget()
	s.changeCode(1)
	s.migrate("upgrade system shop")
	again := must(project.Deployments(s.dir))[0]
	if s.slot(shop, 0).Big().Int64() != 1 || again.Contracts["gold"].Address != gold.Address || again.FirstBlock != d.FirstBlock || d.FirstBlock == 0 {
		t.Errorf("init ran %d times, and the record went from %+v to %+v", s.slot(shop, 0).Big(), d, again)
	}

	original := s.setup
	s.setup = strings.Replace(original, "@shop", "@world", 1)
	s.warns("contract gold was deployed with other code or arguments")
	s.setup = strings.Replace(original, "@gold", "@world", 1)
	s.warns("the init of system shop has run with other arguments")
}

func TestSetUpRunsOnceWhereverAMigrationStops(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	want := len(must(s.plan()).Steps)
	for runs := 0; len(must(s.plan()).Steps) > 0; runs++ {
		s.target.Client = client.New(&interrupting{s.devnet.Client(), 1}, s.devnet.Transactor(0))
		if _ = must(s.plan()).Apply(t.Context(), project.Progress{}); runs > 2*want {
			t.Fatal("the migration does not end")
		}
	}
	whole := newShop(t)
	whole.migrate()
	shop := must(project.Deployments(whole.dir))[0].Systems["shop"]
	if s.slot(shop, 0).Big().Int64() != 1 || s.height() > whole.height() {
		t.Errorf("init ran %d times, in %d transactions; one run takes %d", s.slot(shop, 0).Big(), s.height(), whole.height())
	}
}

func TestFaultySetUpIsRefusedBeforeAnythingIsSent(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.systems[1] = shopWith(countCall)
	s.refused("anyone could call its init")
	s.systems[1] = shopWith("5f5ffd")
	s.refused("init system shop: reverted")
	s.systems[1] = shopWith(onlyWorld + countCall)
	s.contracts[0].CreationCode = common.FromHex(keepSender)
	s.refused("contract gold: its constructor uses msg.sender", "@deployer")
}

func TestListedOwnersShareTheWorld(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	second, third := s.devnet.Address(1).Hex(), s.devnet.Address(2).Hex()
	s.edit("[enums]", "rooms = true\nowners = ['"+second+"', '"+third+"']\n[enums]")
	w := s.migrate()

	s.signAs(1)
	s.changeCode(0)
	s.edit("[models.Moves]", "[models.Extra]\nkeys = [\"bool k\"]\nfields = [\"bool v\"]\n[models.Moves]")
	s.systems = append(s.systems, compiled("extra", []byte{0}, "Extra", "Moves"))
	if s.migrate().Address != w.Address {
		t.Error("the second owner made another world")
	}

	// The creator is not listed, and still shares what the second owner added.
	s.signAs(0)
	s.changeCode(2)
	s.edit(`"bool v"`, `"bool v", "bool w"`)
	s.edit("'"+second+"', ", "")
	s.migrate("upgrade model Extra", "upgrade system extra", "revoke owner "+second, "record owners game")
	s.signAs(1)
	s.refused("system extra belongs to someone else")
}

func TestAnUpgradeSwitchesInOneTransaction(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	shop, setup := s.systems[1], s.setup
	s.systems[1], s.setup = compiled("old", []byte{0}, "Moves"), ""
	s.systems[0].Writes = []string{"Position"}
	s.migrate()

	s.changeCode(0)
	s.systems[0].Writes, s.systems[1], s.setup = []string{"Moves"}, shop, setup
	m := must(s.plan())
	must(0, m.Apply(t.Context(), project.Progress{}))
	block := map[string]uint64{}
	for _, step := range m.Steps {
		block[step.String()] = must(s.devnet.Client().TransactionReceipt(t.Context(), step.Transactions[len(step.Transactions)-1])).BlockNumber.Uint64()
	}
	switched := block["upgrade system actions"]
	for _, step := range []string{"describe system shop", "init system shop", "revoke writer actions of Position", "revoke writer old of Moves"} {
		if block[step] != switched {
			t.Errorf("%s is in block %d, and the upgrade in %d", step, block[step], switched)
		}
	}
	if granted := block["grant writer actions of Moves"]; granted == 0 || granted > switched {
		t.Errorf("the grant is in block %d, and the upgrade in %d", granted, switched)
	}
}

func TestAGameWorksInEveryBlockOfAnUpgrade(t *testing.T) {
	t.Parallel()
	s := newStage(t, tatami.Config{})
	idle, writing := compiled("actions", []byte{0}), s.systems[0]
	s.systems[0] = idle
	w := s.migrate()
	game, first := must(w.System(t.Context(), "actions")), s.height()
	for _, next := range []project.ManifestSystem{writing, idle} { // it gains its models, and loses them
		s.systems[0] = next
		s.migrate()
	}
	for block := first; block <= s.height(); block++ {
		if _, err := w.Client().At(new(big.Int).SetUint64(block)).Contract(game.Address, game.ABI).Call(t.Context(), "spawn"); err != nil {
			t.Errorf("in block %d: %v", block, err)
		}
	}
}

func TestAStaleCheckoutUndoesNothingUnasked(t *testing.T) {
	t.Parallel()
	s := newStage(t, tatami.Config{})
	s.migrate()
	const stale = "by a migration that this checkout has not seen"
	for _, test := range []struct {
		want   string
		change func()
	}{
		{"system actions was changed", func() { s.changeCode(0) }},
		{"system actions was changed", func() { s.systems[0].Writes = nil }},
		{"system extra, which this project lacks, was added or changed", func() { s.systems = append(s.systems, compiled("extra", []byte{0}, "Moves")) }},
		{"the owners were changed", func() { s.edit("[enums]", "owners = ['"+s.devnet.Address(1).Hex()+"']\n[enums]") }},
	} {
		old := s.checkout()
		test.change()
		s.migrate()
		old.refused(test.want+" "+stale, "--allow-stale")
	}

	old := s.checkout()
	s.changeCode(0)
	s.migrate()
	old.forget()
	old.refused("system actions was changed " + stale)
	old.target.AllowStale = true
	old.migrate("upgrade system actions")

	// One who has the latest record may go back on purpose.
	old.target.AllowStale, old.systems = false, s.systems
	old.migrate("upgrade system actions")
}

func TestASystemThatLeavesLosesItsRightsAndCanBeRetired(t *testing.T) {
	t.Parallel()
	s := newStage(t, tatami.Config{})
	s.systems = append(s.systems, compiled("vault", []byte{0}, "Moves"))
	w := s.migrate()
	byHand := client.SystemSpec{Name: "manual", Code: []byte{0}, ABI: []byte(`[]`), Writes: []string{"Moves"}}
	must(0, w.Install(t.Context(), nil, []client.SystemSpec{byHand}))
	vault, three := must(w.System(t.Context(), "vault")).Address, big.NewInt(3e18)
	must(w.Client().Send(t.Context(), vault, three, nil))

	s.forget()
	s.systems[1].Name = "bank"
	s.warns("system vault has left the project, but holds 3 ETH")
	s.migrate("deploy system bank", "grant writer bank of Moves", "describe system bank", "revoke writer vault of Moves", "record system vault")
	s.warns("--retire vault")

	s.target.Retire = []string{"bank"}
	s.refused(`system "bank" cannot be retired`)
	s.target.Retire = []string{"vault"}
	before := must(s.devnet.Client().BalanceAt(t.Context(), s.devnet.Address(0), nil))
	s.migrate("retire system vault")
	if gain := before.Sub(must(s.devnet.Client().BalanceAt(t.Context(), s.devnet.Address(0), nil)), before); gain.Cmp(big.NewInt(29e17)) < 0 {
		t.Errorf("the account gained %s", gain)
	}
	_, err := w.Client().Send(t.Context(), vault, three, nil)
	wantError(t, err, "SystemRetired")
}

func TestAChangeOfStorageIsRefusedByItsVariable(t *testing.T) {
	t.Parallel()
	type layout = []project.StorageVariable
	variables := func(declarations ...string) (all layout) {
		for slot, text := range declarations {
			typ, name, _ := strings.Cut(text, "|")
			all = append(all, project.StorageVariable{Name: name, Slot: big.NewInt(int64(slot)).String(), Type: typ})
		}
		return all
	}
	with := func(items string, members ...string) layout {
		all := variables("uint256|price", "contract IERC20|token", items+"|items")
		all[2].Members = variables(members...)
		return all
	}
	const inMapping, inArray = "mapping(address => struct Shop.Item)", "struct Shop.Item[]"
	s := newStage(t, tatami.Config{})
	s.systems[0].Storage = with(inMapping, "uint256|count")
	s.migrate()
	s.forget()
	s.changeCode(0)
	for want, next := range map[string]layout{
		"variable price moves, and fee takes its place":   variables("uint256|fee", "uint256|price", "address|token"),
		"variable price is removed, and token moves":      variables("address|token"),
		"variable price changes from uint256 to int256":   variables("int256|price", "address|token"),
		"variable items is removed":                       variables("uint256|price", "address|token"),
		"variable items.count moves, and items.kind":      with(inMapping, "uint256|kind", "uint256|count"),
		"variable items changes from mapping(address => ": with(inArray, "uint256|count"),
	} {
		s.systems[0].Storage = next
		s.refused("system actions: storage " + want)
	}

	// Other names, and more variables at the end, move nothing.
	next := append(with("mapping(address => struct Store.Ware)", "uint256|count", "bool|sold"), project.StorageVariable{Name: "list", Slot: "3", Type: inArray})
	next[0].Name, next[1].Type, next[3].Members = "cost", "address", variables("uint256|count")
	s.systems[0].Storage = next
	s.migrate("upgrade system actions")
	s.changeCode(0)
	next[3].Members = variables("uint256|count", "bool|sold")
	s.refused("variable list is an array of a struct that grows")
}
