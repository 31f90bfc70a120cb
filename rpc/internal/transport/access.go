// Package transport carries JSON-RPC between clients and go-ethereum's server:
// HTTP, WebSocket and IPC, with the access rules and request limits in front.
//
// It knows no method. Nothing reaches the server that is larger or deeper than
// the limits allow, and every refusal names the limit and its flag. All of it
// is safe for concurrent use.
package transport

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Access decides which web pages and host names may reach the node.
type Access struct {
	// NoCORS leaves the CORS headers out, so that a browser lets only the node's own pages read replies.
	NoCORS bool

	origins, hosts []string
}

// NewAccess allows the given origins and host names beside the built-in ones.
// "*" allows all.
func NewAccess(origins, hosts []string) (*Access, error) {
	a := new(Access)
	for _, origin := range origins {
		clean := strings.ToLower(strings.TrimSpace(origin))
		if clean != "*" && clean != "null" {
			u, err := url.Parse(strings.TrimSuffix(clean, "/"))
			if err != nil || u.Scheme == "" || u.Host == "" || u.Path != "" || strings.Contains(u.Host, "*") {
				return nil, fmt.Errorf("allowed origin %q: want scheme://host[:port], such as https://game.example, or *", origin)
			}
			// Browsers leave the scheme's own port out of Origin.
			clean = u.Scheme + "://" + strings.TrimSuffix(u.Host, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
		}
		a.origins = append(a.origins, clean)
	}
	for _, host := range hosts {
		if host = strings.TrimSpace(host); host != "*" && (host == "" || strings.ContainsAny(host, "/*")) {
			return nil, fmt.Errorf("allowed host %q: want a host name, such as devnet.example, or *", host)
		}
		a.hosts = append(a.hosts, hostName(host))
	}
	return a, nil
}

// Admit applies the Host rule (unless the listener is public) and the Origin
// rule, and sets the CORS headers. It returns false once it has answered the
// request itself, with a refusal or a preflight reply.
func (a *Access) Admit(w http.ResponseWriter, r *http.Request, public bool) bool {
	if name := hostName(r.Host); !public && name != "" && !isLocal(name) && !listed(a.hosts, name) {
		refuse(w, http.StatusForbidden, codeInvalidRequest, fmt.Sprintf("host %q is not allowed: name it with --allow-host", name))
		return false
	}
	origin := r.Header.Get("Origin")
	if origin == "" {
		return true
	}
	if !a.allowsOrigin(strings.ToLower(origin), r.Host) {
		refuse(w, http.StatusForbidden, codeInvalidRequest, fmt.Sprintf("origin %q is not allowed: name it with --allow-origin", origin))
		return false
	}
	if a.NoCORS {
		return true
	}
	h := w.Header()
	h.Set("Access-Control-Allow-Origin", origin)
	h.Add("Vary", "Origin")
	if r.Method != http.MethodOptions {
		return true
	}
	h.Set("Access-Control-Allow-Methods", "GET, POST, OPTIONS")
	h.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	h.Set("Access-Control-Allow-Private-Network", "true")
	h.Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
	return false
}

func (a *Access) allowsOrigin(origin, host string) bool {
	if listed(a.origins, origin) {
		return true
	}
	u, err := url.Parse(origin)
	if err != nil || u.Host == "" {
		return false
	}
	switch u.Scheme {
	case "chrome-extension", "moz-extension", "safari-web-extension":
		return true
	}
	return isLocal(hostName(u.Host)) || strings.EqualFold(u.Host, host)
}

func listed(list []string, item string) bool {
	return slices.Contains(list, item) || slices.Contains(list, "*")
}

// hostName drops the port, the brackets and the root's dot.
func hostName(hostport string) string {
	u := url.URL{Host: hostport}
	return strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
}

// isLocal reports whether a name can only mean this machine.
func isLocal(name string) bool {
	if ip := net.ParseIP(name); ip != nil {
		return ip.IsLoopback() || ip.IsUnspecified()
	}
	return name == "localhost" || strings.HasSuffix(name, ".localhost")
}
