package indexdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// postgresMigrations[i] is the SQL that takes a schema from version i+1 to version i+2. To change the format, change
// postgresTables or the tables of models, append the same change here, and add a sample to testdata/formats.
var postgresMigrations = [...]string{}

const (
	postgresVersion = 1 + len(postgresMigrations)
	oldestServer    = 15
)

// postgresTables are SQLite's fixedTables and stateTables, which say what each is for.
const postgresTables = `
CREATE TABLE _scope (scope text NOT NULL, version integer NOT NULL);
CREATE TABLE _state (number bigint, hash bytea, head bigint, logs bigint, rewinds bigint, declared bigint, undeclared bigint);
INSERT INTO _state VALUES (0, decode(repeat('00', 32), 'hex'), 0, 0, 0, 0, 0);
CREATE TABLE _rewinds (id bigint PRIMARY KEY, number bigint, hash bytea, last bigint, undone bytea);
CREATE TABLE _blocks (number bigint PRIMARY KEY, hash bytea NOT NULL, last bigint NOT NULL, busy bigint NOT NULL);
CREATE TABLE _declarations (id bigint PRIMARY KEY, block bigint, address bytea, topics bytea, data bytea);
CREATE TABLE _transactions (id bigint PRIMARY KEY, last bigint, world bigint, hash bytea, block bigint, time bigint,
	sender bytea, recipient bytea, nonce bigint, calldata bytea);
CREATE INDEX _transactions_hash ON _transactions (hash);
CREATE TABLE _events (id bigint PRIMARY KEY, world bigint, tx bigint, block bigint, time bigint, system bytea, keys bytea, data bytea);
CREATE TABLE _changes (id bigint PRIMARY KEY, world bigint, tx bigint, block bigint, time bigint, entity bigint,
	model bigint, kind bigint, value bytea, previous bigint, slots bytea);
CREATE INDEX _changes_entity ON _changes (entity, id);
CREATE TABLE _entities (id bigint PRIMARY KEY, world bigint, hash bytea, keys bytea, updated bigint, live bigint);
CREATE UNIQUE INDEX _entities_hash ON _entities (hash, world);
`

// prepareSchema makes the tables of a new index, migrates an older one, and lets a role, if any, read them. It changes
// nothing in a schema that it refuses. Processes that start together take turns.
func (p *postgres) prepareSchema(ctx context.Context, scope, role string) error {
	tx, err := p.messages.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails after a commit
	if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, p.lockKey("set-up")); err != nil {
		return err
	}
	var server, tables int
	var encoding string
	var exists, ours bool
	err = tx.QueryRowContext(ctx, `SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding'),
		count(n.oid) > 0, count(c.oid), coalesce(bool_or(c.relname = '_scope'), false)
		FROM pg_namespace n LEFT JOIN pg_class c ON c.relnamespace = n.oid WHERE n.nspname = $1`, p.schema).
		Scan(&server, &encoding, &exists, &tables, &ours)
	switch {
	case err != nil:
	case server < oldestServer:
		err = fmt.Errorf("the server is PostgreSQL %d, and the index needs %d or later", server, oldestServer)
	case encoding != "UTF8":
		err = fmt.Errorf("its encoding is %s, and players' text needs UTF8", encoding)
	case ours:
		err = p.migrate(ctx, tx, scope)
	case tables > 0:
		err = fmt.Errorf("its schema %s has some other program's tables; name another with ?search_path= in the URL", p.schema)
	default:
		script := fmt.Sprintf("%s INSERT INTO _scope VALUES (%s, %d)", postgresTables, literal(scope), postgresVersion)
		if !exists {
			script = "CREATE SCHEMA " + quote(p.schema) + ";" + script
		}
		_, err = tx.ExecContext(ctx, script)
	}
	if err == nil && role != "" {
		err = p.letRead(ctx, tx, role)
	}
	if err != nil {
		return err
	}
	return tx.Commit()
}

func (p *postgres) migrate(ctx context.Context, tx *sql.Tx, scope string) error {
	var stored string
	var version int
	afresh := fmt.Sprintf("name another schema with ?search_path= in the URL, or DROP SCHEMA %s CASCADE to index the chain afresh", p.schema)
	switch err := tx.QueryRowContext(ctx, `SELECT scope, version FROM _scope`).Scan(&stored, &version); {
	case err != nil:
		return err
	case version < 1 || version > postgresVersion:
		return fmt.Errorf("it has format version %d, and this Tatami reads up to version %d; upgrade Tatami, %s", version, postgresVersion, afresh)
	case stored != scope:
		return fmt.Errorf("it holds %s, not %s; %s", stored, scope, afresh)
	}
	for i, step := range postgresMigrations[version-1:] {
		if _, err := tx.ExecContext(ctx, fmt.Sprintf("%s; UPDATE _scope SET version = %d", step, version+i+1)); err != nil {
			return fmt.Errorf("it could not be brought from format version %d to %d, and is as it was: %w", version, postgresVersion, err)
		}
	}
	return nil
}

// letRead lets a role read the index's tables, and those that any writer will make.
func (p *postgres) letRead(ctx context.Context, tx *sql.Tx, role string) error {
	var can bool
	if err := tx.QueryRowContext(ctx, `SELECT has_table_privilege($1, '_scope', 'SELECT')`, role).Scan(&can); err != nil || can {
		return err
	}
	_, err := tx.ExecContext(ctx, fmt.Sprintf(`LOCK _state IN SHARE MODE; GRANT USAGE ON SCHEMA %[1]s TO %[2]s;
		GRANT SELECT ON ALL TABLES IN SCHEMA %[1]s TO %[2]s; ALTER DEFAULT PRIVILEGES IN SCHEMA %[1]s GRANT SELECT ON TABLES TO %[2]s`,
		quote(p.schema), quote(role)))
	return err
}

// checkRole returns the name of the role that runs users' SQL, if it is in the index's database and can do nothing
// but read the index.
func (p *postgres) checkRole(ctx context.Context, database string) (role string, err error) {
	var in, table string
	var powerful, member, unbounded bool
	err = p.pools[querying].QueryRowContext(ctx, `SELECT session_user, current_database(),
		rolsuper OR rolcreaterole OR rolcreatedb OR rolreplication OR rolbypassrls,
		EXISTS (SELECT FROM pg_auth_members WHERE member = r.oid) OR EXISTS (SELECT FROM pg_database WHERE datdba = r.oid),
		current_setting('temp_file_limit') = '-1',
		coalesce((SELECT n.nspname || '.' || c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
			WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname NOT IN ('pg_catalog', 'information_schema')
			AND has_schema_privilege(n.oid, 'USAGE')
			AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
			AND (has_table_privilege(c.oid, 'DELETE, TRUNCATE') OR has_any_column_privilege(c.oid, 'INSERT, UPDATE')
				OR n.nspname <> $1 AND has_any_column_privilege(c.oid, 'SELECT')) LIMIT 1), '')
		FROM pg_roles r WHERE rolname = session_user`, p.schema).Scan(&role, &in, &powerful, &member, &unbounded, &table)
	const mend = ". Make one for this alone: CREATE ROLE name LOGIN PASSWORD '…'"
	switch {
	case err != nil:
		return "", err
	case in != database:
		return "", errors.New("it is not the index's database")
	case powerful:
		return "", errors.New("the role is a superuser, or can make roles, databases or replicas" + mend)
	case member:
		return "", errors.New("the role owns a database, or is a member of another role" + mend)
	case table != "":
		return "", fmt.Errorf("the role can do more than read the index: it has rights on %s%s", table, mend)
	case unbounded:
		return "", fmt.Errorf("the role's queries could fill the disk. Run ALTER ROLE %s SET temp_file_limit = '%dMB'", quote(role), maxTemporaryBytes>>20)
	}
	return role, nil
}
