package tatami_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

// Linking net/http/pprof is enough to put its routes on the default mux of a program that embeds Tatami.
func TestImportingTatamiDoesNotLinkPprof(t *testing.T) {
	if _, pattern := http.DefaultServeMux.Handler(httptest.NewRequest(http.MethodGet, "/debug/pprof/", nil)); pattern != "" {
		t.Errorf("%s is served; `go list -deps .` shows what is linked", pattern)
	}
}
