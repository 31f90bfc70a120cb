//go:build postgres

package indextest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tatami/tatami/internal/index"
)

// Postgres says which of the two this build uses.
const Postgres = true

// Password is that of every role that Config makes. No output may have it.
const Password = "correct-horse-battery"

// Superuser returns the URL of the server's superuser.
func Superuser(t testing.TB) string {
	address := os.Getenv("TATAMI_TEST_POSTGRES")
	if address == "" {
		t.Fatal("this test needs a server: run it under .ci/with-postgres, as make test-postgres does")
	}
	return address
}

// Run runs statements as the role of a URL.
func Run(address, statements string) error {
	ctx := context.Background()
	c, err := pgx.Connect(ctx, address)
	if err != nil {
		return err
	}
	defer c.Close(ctx)
	_, err = c.Exec(ctx, statements)
	return err
}

// Name returns that of the schema of a Config. Its roles have the same, followed by _owner and _reader.
func Name(config index.Config) string {
	_, name, _ := strings.Cut(config.Database, "search_path=")
	return name
}

// Config returns a configuration that has only a new database, with roles as the manual makes them.
func Config(t testing.TB) index.Config {
	name := "t" + strings.ToLower(rand.Text())
	u, err := url.Parse(Superuser(t))
	if err == nil {
		err = Run(Superuser(t), fmt.Sprintf(`CREATE ROLE %[1]s_owner LOGIN PASSWORD '%[2]s'; CREATE SCHEMA %[1]s AUTHORIZATION %[1]s_owner;
			CREATE ROLE %[1]s_reader LOGIN PASSWORD '%[2]s'; ALTER ROLE %[1]s_reader SET temp_file_limit = '64MB'`, name, Password))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := Run(Superuser(t), "DROP SCHEMA IF EXISTS "+name+" CASCADE"); err != nil {
			t.Error(err)
		}
	})
	as := func(role string) string {
		u.User = url.UserPassword(name+role, Password)
		return u.String() + "&search_path=" + name
	}
	return index.Config{Database: as("_owner"), SQLDatabase: as("_reader")}
}
