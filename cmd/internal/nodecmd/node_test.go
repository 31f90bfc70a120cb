package nodecmd

import (
	"net"
	"strings"
	"testing"
)

func TestOnlyAddressesBeyondLoopbackWarn(t *testing.T) {
	for host, want := range map[string]bool{"127.0.0.1": false, "127.0.0.2": false, "::1": false, "0.0.0.0": true, "::": true, "192.0.2.1": true} {
		var out strings.Builder
		warnIfExposed(&out, host, net.ParseIP(host))
		if strings.Contains(out.String(), "keys are public") != want {
			t.Errorf("%s printed %q", host, out.String())
		}
	}
}
