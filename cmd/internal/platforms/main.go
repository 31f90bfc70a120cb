// Platforms type-checks the tatami command, and every package that it imports, for each OS/ARCH argument. That finds
// what would stop `make dist` from compiling, in seconds where the compiler takes minutes for each. CI runs it.
package main

import (
	"log"
	"os"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: platforms OS/ARCH...")
	}
	for _, platform := range os.Args[1:] {
		system, arch, _ := strings.Cut(platform, "/")
		env := append(os.Environ(), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0")
		loaded, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax, Env: env}, "./cmd/tatami")
		if err != nil {
			log.Fatalf("%s: %v", platform, err)
		}
		if len(loaded) == 0 || packages.PrintErrors(loaded) > 0 {
			log.Fatalf("tatami does not compile for %s", platform)
		}
	}
}
