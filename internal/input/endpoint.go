package input

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Endpoint is where a node listens: an HTTP or WebSocket URL, or the path of an IPC socket.
//
// Providers put API keys in a URL's path, query or password. So an Endpoint prints as its scheme and host alone,
// and only [Endpoint.Full] gives the rest. The zero value is no endpoint.
type Endpoint struct {
	full, shown string
	host, port  string
}

// schemelessURL matches a host and what follows it, typed without a scheme: localhost:8545, or rpc.example/v2/KEY.
var schemelessURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[^/\\]*:[^/\\]|^[^./\\]+(\.[^./\\]+)+/|^[a-z]*//|[?@]`)
})

// ParseEndpoint reads a URL, a HOST:PORT for HTTP, or an IPC path. Its errors quote none of the text.
func ParseEndpoint(text string) (Endpoint, error) {
	text = Trim(text)
	switch {
	case text == "":
		return Endpoint{}, errors.New("the value is empty")
	case strings.ContainsFunc(text, unicode.IsControl):
		return Endpoint{}, errors.New("the URL has a line break or another control character inside it")
	case strings.Contains(text, ":/") && !isAbsolutePath(text):
	case isAbsolutePath(text) || strings.HasSuffix(text, ".ipc") || !schemelessURL().MatchString(text):
		return Endpoint{full: text, shown: text}, nil
	case !hasPort(text):
		// A guess of http would send a provider's key in the clear.
		return Endpoint{}, errors.New("the URL has no scheme: begin it with https://, http://, wss:// or ws://, or an IPC path with ./")
	default:
		text = "http://" + text
	}

	u, err := url.Parse(text)
	switch {
	case err != nil || strings.Contains(text, " "):
		return Endpoint{}, errors.New("the URL is malformed: write it as in https://host:port/path, with no spaces")
	case !slices.Contains([]string{"http", "https", "ws", "wss"}, u.Scheme):
		return Endpoint{}, errors.New("the URL must begin with https://, http://, wss:// or ws://")
	case u.Hostname() == "":
		return Endpoint{}, errors.New("the URL has no host")
	}
	// url.Parse has put the scheme in lower case, as dialers want it.
	return Endpoint{full: u.Scheme + text[len(u.Scheme):], shown: u.Scheme + "://" + u.Host, host: u.Host, port: u.Port()}, nil
}

// isAbsolutePath also takes Windows' forms, and paths from the working directory such as ./node.ipc.
func isAbsolutePath(text string) bool {
	hasDrive := len(text) > 2 && text[1] == ':' && (text[2] == '\\' || text[2] == '/') && !strings.HasPrefix(text[2:], "//")
	return hasDrive || strings.ContainsAny(text[:1], `/\.`) && !strings.HasPrefix(text, "//")
}

func hasPort(schemeless string) bool {
	u, err := url.Parse("http://" + schemeless)
	return err == nil && u.Port() != ""
}

// String returns what messages may show: a URL's scheme and host, or an IPC path.
func (e Endpoint) String() string { return e.shown }

// Full returns all of it, for dialing.
func (e Endpoint) Full() string { return e.full }

// Host returns a URL's host with its port, or "" for an IPC path.
func (e Endpoint) Host() string { return e.host }

// Port returns the port that a URL names, or "".
func (e Endpoint) Port() string { return e.port }

// Redact returns the text of an error from talking to the endpoint, without the private parts of its URL. Go's
// HTTP client quotes the URL that it asked for, and a server's error page may quote the path.
func (e Endpoint) Redact(err error) string {
	text := err.Error()
	if request, ok := errors.AsType[*url.Error](err); ok {
		text = strings.ReplaceAll(text, request.URL, e.shown)
	}
	u, parseErr := url.Parse(e.full)
	if e.full == e.shown || parseErr != nil {
		return text
	}
	text = strings.ReplaceAll(text, e.full, e.shown)
	// Short parts, such as "v2", are no keys and may be words of the message.
	const shortestKey = 8
	private := u.User.String() + "/" + u.EscapedPath() + "/" + u.RawQuery
	for _, part := range strings.FieldsFunc(private, func(r rune) bool { return strings.ContainsRune("/:&=", r) }) {
		if len(part) >= shortestKey && !strings.Contains(e.shown, part) {
			text = strings.ReplaceAll(text, part, "…")
		}
	}
	return text
}

var urlInText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\w://)(?:[^\s"/?#]*@)?([^\s"/?#]*)([/?#][^\s"]*)?`)
})

// ShortenURLs cuts each URL in a message down to its scheme and host. It is for messages that quote what a user typed.
func ShortenURLs(message string) string {
	return urlInText().ReplaceAllStringFunc(message, func(text string) string {
		match := urlInText().FindStringSubmatch(text)
		if match[3] == "" {
			return match[1] + match[2]
		}
		return match[1] + match[2] + "/…"
	})
}
