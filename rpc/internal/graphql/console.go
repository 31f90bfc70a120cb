package graphql

import (
	"cmp"
	"embed"
	"net/http"
)

//go:generate go run ../bundle console=src/main.ts

// static is the console. It is checked in, so that building needs only Go.
//
//go:embed static
var static embed.FS

func serveConsole(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-cache") // another release may answer on this port tomorrow
	http.ServeFileFS(w, r, static, "static/"+cmp.Or(r.PathValue("file"), "index.html"))
}
