package tatami_test

import (
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/system"
)

// refusalsOfWorld asks for the genesis world in each way, and returns what each said.
func refusalsOfWorld(t *testing.T, devnet *tatami.Devnet) map[string]any {
	var info map[string]any
	must(t, devnet.Client().Client().Call(&info, "tatami_info"))
	if (info["world"] == nil) == (info["noWorld"] == nil) {
		t.Errorf("tatami_info = %v", info)
	}
	_, readErr := devnet.World().Name(t.Context())
	_, sendErr := devnet.World().Send(t.Context(), "setRegistrationOpen", true)
	return map[string]any{
		"CheckWorld": devnet.CheckWorld(), "a read": readErr, "a send": sendErr, "tatami_info": info["noWorld"],
		"DeployExample": devnet.DeployExample(t.Context()),
	}
}

func allSay(t *testing.T, want string, answers map[string]any) {
	t.Helper()
	for what, answer := range answers {
		if !strings.Contains(fmt.Sprint(answer), want) {
			t.Errorf("%s gave %v, want %q", what, answer, want)
		}
	}
}

func TestTheWorldNeedsShanghai(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	under := func(fork node.Hardfork) tatami.Config {
		return tatami.Config{Chain: node.Config{Dir: dir, Hardfork: fork}}
	}
	withGo := func(cfg tatami.Config) error {
		idle, err := system.New("idle")
		must(t, err)
		cfg.Systems = []*system.System{idle}
		_, err = tatami.New(cfg)
		return err
	}
	_, classErr := tatami.New(tatami.Config{Classes: []*executor.Class{executor.NewClass("Idle")}, Chain: node.Config{Hardfork: "merge"}})
	allSay(t, "needs the Shanghai hardfork", map[string]any{"Systems": withGo(under(node.London)), "Classes": classErr})
	if files, err := os.ReadDir(dir); len(files) > 0 || err != nil {
		t.Fatalf("a refused start left %v, %v", files, err)
	}

	for _, fork := range []node.Hardfork{node.London, ""} { // the store remembers
		devnet := tatami.ForTest(t, under(fork))
		answers, reply := refusalsOfWorld(t, devnet), httptest.NewRecorder()
		devnet.Server().ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), "GET", "http://localhost/graphql?query={worlds{name}}", nil))
		body, _ := io.ReadAll(reply.Body)
		answers["GraphQL"], answers["Query"] = string(body), devnet.Query(t.Context(), "{ worlds { name } }", nil, new(any))
		allSay(t, "needs the Shanghai hardfork or a later one, and this chain runs london", answers)
		if code, err := devnet.Code(t.Context(), genesis.World, node.Latest); len(code) > 0 || err != nil || len(devnet.Node.GenesisLogs()) > 0 {
			t.Errorf("genesis holds a world: %d bytes, %v", len(code), err)
		}
		must(t, devnet.Close())
	}
	allSay(t, "runs london", map[string]any{"Systems on the store": withGo(under(""))})
	allSay(t, "began before", map[string]any{"Systems on the store": withGo(under(node.Osaka))})

	devnet := tatami.ForTest(t, under(node.Osaka))
	allSay(t, "began before", refusalsOfWorld(t, devnet))
	must(t, devnet.Reset())
	allSay(t, "<nil>", refusalsOfWorld(t, devnet))
	must(t, devnet.Close())

	for _, step := range []struct {
		fork node.Hardfork
		want string
	}{{node.Paris, "runs paris"}, {node.Shanghai, "<nil>"}} {
		devnet = tatami.ForTest(t, under(step.fork))
		allSay(t, step.want, refusalsOfWorld(t, devnet))
		must(t, devnet.Close())
	}
}
