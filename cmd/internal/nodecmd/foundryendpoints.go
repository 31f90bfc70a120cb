package nodecmd

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/tatami/tatami/internal/input"
)

// foundryEndpoints returns the URLs that a name has under [rpc_endpoints] in the nearest foundry.toml, as anvil
// reads them. Any other text is returned as it is.
func foundryEndpoints(name string) ([]string, error) {
	if strings.ContainsAny(name, `:/\.`) {
		return []string{name}, nil
	}
	path, content, err := nearestFile("foundry.toml")
	if err != nil {
		return nil, err
	}
	var file struct {
		Endpoints map[string]any `toml:"rpc_endpoints"`
	}
	if err := toml.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	entries := []any{file.Endpoints[name]}
	if table, ok := entries[0].(map[string]any); ok {
		more, _ := table["endpoints"].([]any)
		entries = append([]any{table["endpoint"], table["url"]}, more...)
	}
	var urls []string
	for _, entry := range entries {
		if text, ok := entry.(string); ok {
			url, err := input.Expand(text)
			if err != nil {
				return nil, fmt.Errorf("%s in %s: %w", name, path, err)
			}
			urls = append(urls, url)
		}
	}
	if urls == nil { // it is not quoted: it may be a key that was pasted alone
		return nil, errors.New("give a URL, an IPC path such as ./geth.ipc, or a name that [rpc_endpoints] has in foundry.toml")
	}
	return urls, nil
}

// nearestFile reads a file of the working directory, or of one above it. Its content is nil if there is none.
func nearestFile(name string) (path string, content []byte, err error) {
	dir, err := os.Getwd()
	for below := ""; err == nil && dir != below; below, dir = dir, filepath.Dir(dir) {
		path = filepath.Join(dir, name)
		if content, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
			return path, content, err
		}
	}
	return "", nil, err
}
