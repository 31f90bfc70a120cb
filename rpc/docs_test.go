package rpc

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// A row of the method table names prefixes and methods, and then says whether
// Tatami has each method under each prefix.
var (
	methodRow = regexp.MustCompile("(?m)^\\| ((?:`\\w+_` ?)+) \\| ([^|]+) \\| (yes|no) \\|")
	codeSpan  = regexp.MustCompile("`(\\w+)`")
)

func TestMethodTableIsTrue(t *testing.T) {
	d := start(t)
	unlisted := d.server.methods()
	for _, row := range methodRow.FindAllStringSubmatch(string(must(os.ReadFile("../docs/rpc.md"))), -1) {
		for _, prefix := range codeSpan.FindAllStringSubmatch(row[1], -1) {
			for _, name := range codeSpan.FindAllStringSubmatch(row[2], -1) {
				method := prefix[1] + name[1]
				// No method takes this many arguments, so none of them runs.
				reply := decode[message](d.post(request(method, 0, 0, 0, 0, 0, 0, 0, 0)))
				refused := reply.Error != nil && strings.Contains(reply.Error.Message, "the method "+method+" does not exist")
				if refused != (row[3] == "no") {
					t.Errorf("the table says %q of %s, and the server: %+v", row[3], method, reply.Error)
				}
				delete(unlisted, method)
			}
		}
	}
	for method := range unlisted {
		t.Errorf("the table lacks %s", method)
	}
}
