package project

import (
	"encoding/json"
	"fmt"
)

// storedFormat is the version of the manifest and of deployments.json. Version 2 only adds members to version 1, so
// an older file is read as it is, and gains them when it is next written.
const storedFormat = 2

// readStored decodes one of the JSON files that this package writes, once it knows the version.
func readStored(path string, into any) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	var head struct{ Format int }
	if err = json.Unmarshal(text, &head); err == nil && head.Format < 1 {
		return fmt.Errorf("%s is damaged: it names no format", path)
	} else if err == nil && head.Format > storedFormat {
		return fmt.Errorf("%s has format %d, and this Tatami reads format %d: install a newer Tatami", path, head.Format, storedFormat)
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

func writeStored(path string, content any) error {
	text, err := json.MarshalIndent(content, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(path, append(text, '\n'), 0o644)
}
