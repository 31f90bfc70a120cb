package indexdb

import (
	"errors"
	"net/url"
	"strings"
)

// A URL may hold a password. So no error here quotes what it was given, and only [Shown] makes text of it.

// IsURL reports whether a database is PostgreSQL's, and not a file.
func IsURL(database string) bool {
	return strings.HasPrefix(database, "postgres://") || strings.HasPrefix(database, "postgresql://")
}

// checkPath refuses what was surely meant for a server, and would otherwise become a file's name and be shown.
func checkPath(path string) error {
	scheme, rest, hasColon := strings.Cut(path, ":")
	if hasColon && len(scheme) > 1 && (strings.HasPrefix(rest, "/") || strings.Contains(rest, "@")) ||
		strings.Contains(path, "password=") || strings.Contains(path, "dbname=") || strings.HasPrefix(path, "host=") {
		return errors.New("the database must be a file, or a URL that begins with postgres://")
	}
	return nil
}

// checkURL refuses one whose password could be taken for its host or its database's name.
func checkURL(database string) error {
	_, rest, _ := strings.Cut(database, "://")
	if user, host, found := strings.Cut(rest, "@"); !IsURL(database) || found && (strings.ContainsAny(user, "/?#") || strings.Contains(host, "@")) {
		return errBadURL
	}
	return nil
}

var errBadURL = errors.New("the database's URL cannot be used: write it as in postgres://user:password@host:5432/name?sslmode=require, " +
	"with %40, %2F, %3F, %23 and %25 for any @, /, ?, # and % in the password, and check the files that it names")

// Shown returns what messages may show of a database: a path, or a URL without its password and settings.
func Shown(database string) string {
	if !IsURL(database) && checkPath(database) == nil {
		return database
	}
	u, err := url.Parse(database)
	if err != nil || checkURL(database) != nil {
		return "postgres://…"
	}
	shown := url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}
	if u.User != nil {
		shown.User = url.User(u.User.Username())
	}
	return shown.String()
}
