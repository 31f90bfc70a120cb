package indexdb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	defaultSchema  = "tatami"
	defaultReaders = 8
	connectTime    = 10 * time.Second
	// silenceTime is how long a process may hold the lead, or a transaction, without a word to the database.
	silenceTime = 30 * time.Second
)

// postgres is the engine for any number of processes. The index is one schema of a database. The process that holds
// an advisory lock writes, through the connection that holds it, so that no write can outlast the lock.
type postgres struct {
	schema    string
	readers   int
	listening *pgx.ConnConfig
	pools     map[use]*sql.DB // they only dial
	messages  *sql.DB
}

func openPostgres(ctx context.Context, config Config) (_ *postgres, err error) {
	own, err := parseURL(config.Database)
	if err != nil {
		return nil, err
	}
	p := &postgres{schema: cmp.Or(own.RuntimeParams["search_path"], defaultSchema), pools: map[use]*sql.DB{}}
	if p.readers, err = strconv.Atoi(cmp.Or(own.RuntimeParams["pool_max_conns"], strconv.Itoa(defaultReaders))); err != nil || p.readers < 1 || p.readers > 1000 {
		return nil, errors.New("pool_max_conns, in the database's URL, must be from 1 to 1000")
	}
	if len(p.schema) > 63 || strings.Trim(p.schema, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		return nil, errors.New("search_path, in the database's URL, must be one name of up to 63 lower-case letters, digits and _")
	}
	milliseconds := func(d time.Duration) string { return strconv.FormatInt(min(d.Milliseconds(), 1<<31-1), 10) }
	reader := map[string]string{
		"default_transaction_read_only":       "on",
		"statement_timeout":                   milliseconds(config.ReadTime + time.Second), // for when this process dies
		"idle_in_transaction_session_timeout": milliseconds(config.ReadTime + silenceTime),
	}
	p.pools[reading] = p.pool(own, reader)
	p.pools[feeding] = p.pool(own, map[string]string{"idle_in_transaction_session_timeout": milliseconds(silenceTime)})
	p.pools[writing] = p.pool(own, map[string]string{
		"idle_session_timeout": milliseconds(silenceTime), "idle_in_transaction_session_timeout": milliseconds(silenceTime),
		"default_statistics_target": "10", // a quick look is enough until autovacuum takes a longer one
	})
	p.listening, p.messages = p.configure(own, nil), p.pool(own, nil)
	p.messages.SetMaxOpenConns(1)
	p.messages.SetMaxIdleConns(1)
	defer func() {
		if err != nil {
			err = fmt.Errorf("opening the index %s: %w", Shown(config.Database), errors.Join(err, p.close()))
		}
	}()
	role := ""
	if config.SQLDatabase != "" {
		visitor, err := parseURL(config.SQLDatabase)
		if err != nil {
			return nil, fmt.Errorf("--sql-database: %w", err)
		}
		visitor.MaxProtocolMessageBodyLen = 4 * maxCellBytes
		p.pools[querying] = p.pool(visitor, reader)
		if role, err = p.checkRole(ctx, own.Database); err != nil {
			return nil, fmt.Errorf("--sql-database %s: %w", Shown(config.SQLDatabase), err)
		}
	}
	return p, p.prepareSchema(ctx, config.Scope, role)
}

func parseURL(text string) (*pgx.ConnConfig, error) {
	if err := checkURL(text); err != nil {
		return nil, err
	}
	config, err := pgx.ParseConfig(text)
	if err != nil {
		return nil, errBadURL
	}
	config.Database, config.ConnectTimeout = cmp.Or(config.Database, config.User), cmp.Or(config.ConnectTimeout, connectTime)
	return config, nil
}

// configure returns a copy of a configuration with the settings that the index depends on, and some more.
func (p *postgres) configure(config *pgx.ConnConfig, settings map[string]string) *pgx.ConnConfig {
	config = config.Copy()
	given := config.RuntimeParams
	delete(given, "pool_max_conns")
	maps.Copy(given, map[string]string{
		"search_path": quote(p.schema), "application_name": cmp.Or(given["application_name"], "tatami index"),
		"client_encoding": "UTF8", "standard_conforming_strings": "on", "bytea_output": "hex",
		// A plan that was kept from when a table was small would read all of it. Rows are read by id, from memory or an SSD.
		"plan_cache_mode": "force_custom_plan", "random_page_cost": "1.1", "jit": "off",
	})
	maps.Copy(given, settings)
	return config
}

func (p *postgres) pool(config *pgx.ConnConfig, settings map[string]string) *sql.DB {
	pool := stdlib.OpenDB(*p.configure(config, settings))
	pool.SetMaxIdleConns(0) // to close a connection is to end its session
	return pool
}

func (p *postgres) dial(ctx context.Context, u use) (*sql.Conn, error) {
	raw, err := p.pools[u].Conn(ctx)
	if err != nil && u != writing {
		return nil, ErrUnreachable
	}
	return raw, err
}

func (p *postgres) close() error {
	err := p.messages.Close()
	for _, pool := range p.pools {
		err = errors.Join(err, pool.Close())
	}
	return err
}

func (p *postgres) traits() traits {
	t := traits{
		// A reader's snapshot is taken after its lock, so no table changes its shape under it.
		beginRead:      "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; LOCK _scope IN ACCESS SHARE MODE",
		beginWrite:     "BEGIN; LOCK _state IN ROW EXCLUSIVE MODE",
		excludeReaders: "LOCK _scope IN ACCESS EXCLUSIVE MODE",
		announce:       "NOTIFY " + quote(p.schema) + ";",
		remote:         true, readers: p.readers, listSize: 10_000, rewindsKept: 1000,
	}
	if p.pools[querying] == nil {
		t.noQueries = errors.New("SQL is not served: on PostgreSQL it needs a role that can only read the index (--sql-database)")
	}
	return t
}

// native numbers the arguments. The package's own statements have no other question mark.
func (*postgres) native(query string) string {
	var out strings.Builder
	for i, part := range strings.Split(query, "?") {
		if i > 0 {
			out.WriteString("$" + strconv.Itoa(i))
		}
		out.WriteString(part)
	}
	return out.String()
}

func (*postgres) oneOf(column string, values []any) term {
	return term{column + " = ANY(?)", []any{values}}
}

// lockKey returns the number of one of the schema's advisory locks.
func (p *postgres) lockKey(purpose string) int64 {
	return int64(digest("tatami " + purpose + " " + p.schema))
}

func digest(text string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(text)) // it never fails
	return hash.Sum64()
}

// lead takes the writer's lock if it is free. A connection that holds it only shows that it is alive.
func (p *postgres) lead(c *conn, holds bool) (leads bool, err error) {
	err = c.row(`SELECT CASE WHEN ? THEN true ELSE pg_try_advisory_lock(?) END`, holds, p.lockKey("writer")).Scan(&leads)
	return leads, err
}

func (p *postgres) tell(ctx context.Context, message string) error {
	ctx, cancel := context.WithTimeout(ctx, connectTime)
	defer cancel()
	_, err := p.messages.ExecContext(ctx, `SELECT pg_notify($1, $2)`, p.schema, message)
	return err
}

func (p *postgres) listen(ctx context.Context, hear func(string)) error {
	c, err := pgx.ConnectConfig(ctx, p.listening)
	if err != nil {
		return err
	}
	defer c.Close(ctx)
	if _, err := c.Exec(ctx, "LISTEN "+quote(p.schema)); err != nil {
		return err
	}
	for {
		notice, err := c.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		hear(notice.Payload)
	}
}
