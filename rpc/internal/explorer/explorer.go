// Package explorer serves the web page that shows a devnet's world, rooms and chain.
//
// The page is static. It reads and acts through the JSON-RPC and GraphQL of the origin that served it, as any
// client could, and its content security policy lets it load from and talk to nothing else. Its source is in src;
// go generate bundles that into static, which is checked in so that building needs only Go.
//
// The handler is safe for concurrent use.
package explorer

import (
	"embed"
	"fmt"
	"net/http"

	"github.com/tatami/tatami/internal/artifacts"
	"github.com/tatami/tatami/world/solidity"
)

//go:generate go run ../bundle explorer=src/main.tsx

//go:embed static
var static embed.FS

// Anyone who can send a transaction chooses text that the page shows, and the page can spend from every dev
// account. Trusted Types make the browser refuse to parse any string as markup or script.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Handler serves the page at /, and its files under /explorer/. It is for mounting on "/".
func Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, static, "static/index.html")
	})
	mux.HandleFunc("GET /explorer/{file}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, static, "static/"+r.PathValue("file")) //nolint:gosec // static holds only public files
	})
	mux.HandleFunc("GET /explorer/abis.json", serveABIs)

	// Wallets link to these paths of a network's explorer (EIP-3091).
	for _, pattern := range []string{"GET /tx/{id}", "GET /block/{id}", "GET /address/{id}"} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "/#"+r.URL.EscapedPath())
			w.WriteHeader(http.StatusFound)
		})
	}

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-cache") // another release may answer on this port tomorrow
		mux.ServeHTTP(w, r)
	})
}

// serveABIs serves the ABIs that the chain does not hold. They stay out of the bundle, so that it does not
// depend on other generated files.
func serveABIs(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, `{"world":%s,"base":%s,"executor":%s,"spawner":%s,"standards":%s}`,
		solidity.World.ABIJSON(), solidity.Base.ABIJSON(), solidity.Executor.ABIJSON(), solidity.Spawner.ABIJSON(), artifacts.StandardABI())
}
