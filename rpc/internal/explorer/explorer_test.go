package explorer_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tatami/tatami/rpc/internal/explorer"
)

func get(t *testing.T, path string) *httptest.ResponseRecorder {
	t.Helper()
	reply := httptest.NewRecorder()
	explorer.Handler().ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
	return reply
}

func TestServesItsFilesUnderThePolicy(t *testing.T) {
	for path, kind := range map[string]string{
		"/":                      "text/html",
		"/?world=game":           "text/html",
		"/explorer/explorer.js":  "javascript",
		"/explorer/explorer.css": "text/css",
		"/explorer/icon.svg":     "image/svg+xml",
		"/explorer/licenses.txt": "text/plain",
		"/explorer/abis.json":    "application/json",
	} {
		reply := get(t, path)
		if got := reply.Header().Get("Content-Type"); reply.Code != http.StatusOK || !strings.Contains(got, kind) {
			t.Errorf("%s: status %d, type %q; want 200, %s", path, reply.Code, got, kind)
		}
		policy := reply.Header().Get("Content-Security-Policy")
		if !strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "unsafe") || strings.Contains(policy, "*") {
			t.Errorf("%s: the policy %q is not strict", path, policy)
		}
	}
}

func TestServesNothingElse(t *testing.T) {
	for _, path := range []string{"/graphql", "/explorer/", "/explorer/missing.js", "/explorer/src/main.tsx"} {
		if reply := get(t, path); reply.Code != http.StatusNotFound {
			t.Errorf("%s: status %d, want 404", path, reply.Code)
		}
	}
}

func TestLeadsAWalletsLinksToTheirViews(t *testing.T) {
	for _, path := range []string{"/tx/0x12", "/block/7", "/address/0xAb"} {
		if reply := get(t, path); reply.Code != http.StatusFound || reply.Header().Get("Location") != "/#"+path {
			t.Errorf("%s: status %d, to %q", path, reply.Code, reply.Header().Get("Location"))
		}
	}
}

func TestServesTheWorldsABI(t *testing.T) {
	var abis map[string][]struct{ Name string }
	if err := json.Unmarshal(get(t, "/explorer/abis.json").Body.Bytes(), &abis); err != nil {
		t.Fatal(err)
	}
	for _, entry := range abis["world"] {
		if entry.Name == "setEntity" {
			return
		}
	}
	t.Errorf("the world's ABI lacks setEntity: %v", abis["world"])
}
