package config

// CheckSources refuses a system or a contract whose source is missing. Exists takes a path in the project.
func (c *Config) CheckSources(exists func(path string) bool) error {
	f := &faults{file: c.file}
	for _, source := range c.sources {
		if !exists(source.path) {
			f.add(source.at, "%s: there is no file %s: create it, or correct source", source.of, source.path)
		}
	}
	return f.err()
}

// sourceFile is a file that a system or a contract names.
type sourceFile struct {
	at       *item
	of, path string
}
