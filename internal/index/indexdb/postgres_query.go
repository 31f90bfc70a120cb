package indexdb

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tatami/tatami/internal/index/indexdb/internal/sqltext"
	"github.com/tatami/tatami/world/abitype"
)

// longestName is as many bytes of a name as PostgreSQL keeps.
const longestName = 63

// errLongRow ends the connection, since the rest of the row is not read.
var errLongRow = fmt.Errorf("a row of the answer is over %d MiB", 4*maxCellBytes>>20)

func (p *postgres) query(ctx context.Context, c *conn, models []*Model, query string, limits Config) (json.RawMessage, error) {
	tokens, err := sqltext.Scan(query, sqltext.PostgreSQL)
	if err != nil {
		return nil, err
	}
	if !tokens[0].Is("select", "with", "values", "table", "(") {
		return nil, errOnlyReads
	}
	if err := p.vet(c, tokens); err != nil {
		return nil, err
	}
	models, rounded := namedModels(models, tokens), asksForRounded(tokens)
	replacements, err := lowerHex(tokens, models)
	if err != nil {
		return nil, err
	}
	views := []string{"_none AS (SELECT)"}
	for _, m := range models { // a name without quotes is read in lower case
		view := " AS NOT MATERIALIZED (" + p.view(m, rounded) + ")"
		if views = append(views, quote(m.SQLName())+view); m.SQLName() != strings.ToLower(m.SQLName()) {
			views = append(views, quote(strings.ToLower(m.SQLName()))+view)
		}
	}
	query = fmt.Sprintf("WITH %s SELECT * FROM (%s) _answer LIMIT %d", strings.Join(views, ", "), tokens.Rewrite(query, replacements), limits.QueryRows+1)
	a := answer{limits: limits}
	err = c.withPgx(func(native *pgx.Conn) error {
		return a.read(native.PgConn().ExecParams(ctx, query, nil, nil, nil, nil))
	})
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return nil, errors.New(strings.TrimSuffix(refusal.Message+". "+refusal.Hint, ". "))
	} else if errors.As(err, new(*pgproto3.ExceededMaxBodyLenErr)) {
		return nil, errLongRow
	}
	return a.json(), err
}

// view returns the query that users see as a model's table.
func (p *postgres) view(m *Model, rounded bool) string {
	var columns []string
	add := func(value, name, suffix string) {
		if len(name+suffix) > longestName {
			suffix = "~" + strconv.Itoa(len(columns)) + suffix
			name = name[:longestName-len(suffix)]
		}
		columns = append(columns, value+" AS "+quote(name+suffix))
	}
	for i, column := range m.columns {
		stored := postgresColumn(column.Type, i)
		if column.Type.Kind == abitype.String {
			stored = postgresText(i)
		}
		if add(shownColumn(stored, column.Type), column.Name, ""); isWide(column.Type) {
			if add(stored, column.Name, exactSuffix); rounded {
				add(stored+"::float8", column.Name, roundedSuffix)
			}
		}
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM " + quote(p.schema) + "." + m.table.name
}

// lowerHex returns, in lower case, the hex that a query compares with columns of hex. On SQLite those compare in
// either case, and people paste addresses with their checksums.
func lowerHex(tokens sqltext.Tokens, models []*Model) (map[int]string, error) {
	isHexColumn := map[string]bool{}
	for _, m := range models {
		for _, column := range m.columns {
			isHexColumn[strings.ToLower(column.Name)] = isHex(column.Type)
		}
	}
	replacements, subject := map[int]string{}, sqltext.Token{}
	for i, t := range tokens {
		digits, hexLike := strings.CutPrefix(t.Text, "0x")
		if t.Kind != sqltext.String {
			if !t.Is("(", ",", "not", "in", "like", "between", "and") && !t.Is(comparisons...) {
				subject = t
			}
			continue
		}
		if !hexLike || digits == strings.ToLower(digits) || strings.Trim(digits, "0123456789abcdefABCDEF%_") != "" || subject.Is("lower") {
			continue
		}
		if hex, known := isHexColumn[strings.ToLower(subject.Text)]; !known || !subject.IsName() {
			return nil, fmt.Errorf("hex is stored in lower case: write lower(%s), or compare it with a column by name", literal(t.Text))
		} else if hex {
			replacements[i] = literal(strings.ToLower(t.Text))
		}
	}
	return replacements, nil
}

// read adds the rows of a result in PostgreSQL's text form. It numbers the names that repeat, as SQLite does.
func (a *answer) read(result *pgconn.ResultReader) (err error) {
	defer func() {
		if _, failure := result.Close(); err == nil {
			err = failure
		}
	}()
	fields, seen := result.FieldDescriptions(), map[string]int{}
	for _, field := range fields {
		name := field.Name
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprint(name, ":", seen[name]-1)
		}
		a.columns = append(a.columns, name)
	}
	cells := make([]any, len(fields))
	for result.NextRow() {
		for i, text := range result.Values() {
			if cells[i] = nil; text != nil {
				cells[i] = postgresCell(fields[i], string(text))
			}
		}
		if err := a.add(cells); err != nil {
			return err
		}
	}
	return nil
}

func postgresCell(field pgconn.FieldDescription, text string) any {
	switch field.DataTypeOID {
	case pgtype.BoolOID: // as SQLite has it, and as a model's bool is
		return map[string]int64{"f": 0, "t": 1}[text]
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		return integerCell(text)
	case pgtype.NumericOID:
		if strings.HasSuffix(field.Name, exactSuffix) {
			return text
		} else if !strings.Contains(text, ".") {
			return integerCell(text)
		} else if n, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(n) < 1<<53 {
			return n
		}
	case pgtype.Float4OID, pgtype.Float8OID:
		if n, err := strconv.ParseFloat(text, 64); err == nil {
			return n
		}
	case pgtype.ByteaOID:
		if data, err := hex.DecodeString(strings.TrimPrefix(text, `\x`)); err == nil {
			return data
		}
	}
	return text
}
