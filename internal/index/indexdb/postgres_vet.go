package indexdb

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tatami/tatami/internal/index/indexdb/internal/sqltext"
)

// The role of users' SQL can only read the index's tables. But PostgreSQL lets every role read its catalog, see the
// role's other queries, end them, and take the writer's lock. A query can do such things only by naming a function,
// a table, a schema or a type, so its names are checked before it runs.

// allowedFunctions only compute, from their arguments or the time.
const allowedFunctions = `
	count sum avg min max every bool_and bool_or bit_and bit_or bit_xor string_agg array_agg mode percentile_cont percentile_disc
	stddev stddev_pop stddev_samp variance var_pop var_samp corr
	row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value
	abs ceil ceiling floor round trunc sign div mod gcd lcm power pow sqrt cbrt exp ln log log10 pi degrees radians
	sin cos tan asin acos atan atan2 width_bucket random scale trim_scale
	length char_length octet_length bit_length lower upper initcap left right substr substring position strpos overlay btrim ltrim rtrim
	lpad rpad repeat replace translate reverse split_part starts_with concat concat_ws format ascii chr like
	regexp_like regexp_match regexp_matches regexp_replace regexp_substr regexp_count regexp_split_to_array regexp_split_to_table
	encode decode to_hex get_byte md5 sha256 convert_from convert_to to_char to_number
	numeric int2 int4 int8 float4 float8 bool text char varchar name money
	now age date time timestamp interval extract date_part date_trunc date_bin to_timestamp timezone overlaps
	generate_series unnest cardinality array_length array_position array_append array_cat array_to_string string_to_array
	to_json to_jsonb row_to_json json_agg jsonb_agg json_object_agg jsonb_object_agg json_build_object jsonb_build_object
	json_build_array jsonb_build_array json_array_length jsonb_array_length json_array_elements jsonb_array_elements
	json_array_elements_text jsonb_array_elements_text json_each jsonb_each json_each_text jsonb_each_text json_typeof jsonb_typeof
	json_extract_path_text jsonb_extract_path_text jsonb_path_query jsonb_path_exists json_to_recordset jsonb_to_recordset`

// sessionWords are the keywords that tell of the session.
var sessionWords = []string{"user", "current_user", "session_user", "system_user", "current_role", "current_catalog", "current_schema"}

// selectForbidden finds a name that leads out of the index. Its arguments are the index's schema, all names, those that
// are called, those that follow a dot, which may call a function of one argument, and those that come before one.
const selectForbidden = `WITH given (own, names, called, selected, qualifiers) AS NOT MATERIALIZED
		(SELECT ?::text, ?::text[]::name[], ?::text[]::name[], ?::text[]::name[], ?::text[]::name[])
	SELECT 'the function ' || proname FROM given, pg_proc
		WHERE pronamespace IN ('pg_catalog'::regnamespace, quote_ident(own)::regnamespace) AND (proname = ANY(called) OR proname = ANY(selected)
			AND pronargs > 0 AND pronargs - pronargdefaults <= 1 AND (provolatile <> 'i' OR proname ^@ 'pg_'))
	UNION ALL SELECT 'the type or table ' || typname FROM given, pg_type
		WHERE typnamespace = 'pg_catalog'::regnamespace AND typname = ANY(names) AND typname ~ '^_*(pg_|reg|aclitem)'
	UNION ALL SELECT 'the table ' || relname FROM given, pg_class WHERE relnamespace = 'pg_catalog'::regnamespace AND relname = ANY(names)
	UNION ALL SELECT 'the schema ' || nspname FROM given, pg_namespace WHERE nspname = ANY(qualifiers) AND nspname <> own
	LIMIT 1`

// vet refuses a query that could see or touch anything but the index.
func (p *postgres) vet(c *conn, tokens sqltext.Tokens) error {
	allowed := strings.Fields(allowedFunctions)
	names, called, selected, qualifiers := []string{}, []string{}, []string{}, []string{}
	for i, t := range tokens {
		if !t.IsName() {
			continue
		}
		afterDot := tokens.At(i - 1).Is(".")
		if t.Is(sessionWords...) && !afterDot {
			return fmt.Errorf("%s is a keyword that SQL here cannot use; a column of that name needs double quotes", t.Text)
		}
		if names = append(names, t.Text); tokens.At(i + 1).Is(".") {
			qualifiers = append(qualifiers, t.Text)
		}
		switch {
		case slices.Contains(allowed, t.Text):
		case tokens.At(i + 1).Is("("):
			called = append(called, t.Text)
		case afterDot:
			selected = append(selected, t.Text)
		}
	}
	var forbidden string
	err := c.row(selectForbidden, p.schema, names, called, selected, qualifiers).Scan(&forbidden)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	return fmt.Errorf("SQL here can only read the index and compute, and cannot use %s", forbidden)
}
