package artifacts

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/internal/artifacts/source"
)

// The largest files that are read.
const maxArtifactBytes, maxSourceBytes = 256 << 20, 8 << 20

// sourceFile is a source that an artifact names. Only a text with the hash that was compiled is ever used.
type sourceFile struct {
	root, path string
	hash       common.Hash
	// parsed returns nil if the text is not to be had.
	parsed func() *source.File
}

// namedSource is a source whose text is on disk alone.
func namedSource(root, path string, hash common.Hash) *sourceFile {
	s := &sourceFile{root: root, path: path, hash: hash}
	s.parsed = sync.OnceValue(func() *source.File {
		if text, err := s.read(); err == nil {
			return source.Parse(path, string(text))
		}
		return nil
	})
	return s
}

// heldSource is a source whose text is in the artifact.
func heldSource(root, path, text string) *sourceFile {
	return &sourceFile{root, path, crypto.Keccak256Hash([]byte(text)), sync.OnceValue(func() *source.File { return source.Parse(path, text) })}
}

var errEdited = errors.New("the file has changed since it was compiled")

// read returns the text on disk, if it is what was compiled.
func (s *sourceFile) read() ([]byte, error) {
	path := filepath.FromSlash(s.path)
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.root, path)
	}
	text, err := readFile(path, maxSourceBytes)
	if err != nil {
		return nil, err
	}
	// Tools differ in whether they give solc a byte-order mark and Windows' line ends. Neither moves a line.
	unmarked := bytes.TrimPrefix(text, []byte("\uFEFF"))
	for _, form := range [][]byte{text, unmarked, unixLines(text), unixLines(unmarked)} {
		if crypto.Keccak256Hash(form) == s.hash {
			return form, nil
		}
	}
	return nil, errEdited
}

func unixLines(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }

// isCurrent reports whether a line of the compiled text is still that line for the user. It is for a file that is
// not on disk under its name, such as a package's.
func (s *sourceFile) isCurrent() bool {
	_, err := s.read()
	return err == nil || errors.Is(err, fs.ErrNotExist)
}

// readFile refuses a file that is too large, and a pipe or a device, which might never end.
func readFile(path string, most int64) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a plain file")
	case info.Size() > most:
		return nil, fmt.Errorf("it is larger than %d MiB", most>>20)
	}
	return os.ReadFile(path)
}
