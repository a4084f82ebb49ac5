"""The constructs of the language in unusual combinations, and queries at the size limits.

The expected rows agree with DuckDB's, but for those in BEYOND_DUCKDB, which are model-labelled.
"""

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sidecar import file_sources
from values import assert_rows, broken_promise

KEYWORDS = """id date year value key user position interval filter left top first time timestamp
    order end view sort format range rows map struct sample cluster settings exclude prior trim
    extract floor convert json"""
TABLES = {
    "t": """SELECT id::BIGINT id, g, v, p::DECIMAL(9, 2) p, d::DATE d, l, s, m FROM (VALUES
        (1, 'a', 10, 1.25, '2024-01-01', [1, 2], {'a': 1, 'b': 'x'}, MAP {'k': 1}),
        (2, 'a', 20, 2.50, '2024-01-02', [], {'a': 2, 'b': NULL}, MAP {'j': 2}),
        (3, 'b', NULL, NULL, '2024-02-01', NULL, NULL, NULL),
        (4, NULL, 40, -0.75, NULL, [3, NULL], {'a': NULL, 'b': 'y'}, MAP {})
    ) _(id, g, v, p, d, l, s, m)""",
    "u": "FROM (VALUES (2, 'x'), (3, NULL), (7, 'z')) _(id, w)",
    "k": "SELECT 'a' AS text, " + ", ".join(f'1 AS "{word}"' for word in KEYWORDS.split()),
}

QUERIES = [
    (
        (
            "SELECT id, sum(v) OVER (w ROWS 1 PRECEDING), rank() OVER w FROM t WINDOW p AS "
            "(PARTITION BY g), w AS (p ORDER BY id) ORDER BY id"
        ),
        [[1, "10", 1], [2, "30", 2], [3, None, 1], [4, "40", 1]],
    ),
    (
        (
            "SELECT count(*) OVER (ORDER BY d RANGE BETWEEN INTERVAL 1 DAY PRECEDING AND CURRENT "
            "ROW) FROM t ORDER BY id"
        ),
        [[1], [2], [1], [1]],
    ),
    (
        "SELECT count(*) OVER (ORDER BY v RANGE 9.5 PRECEDING) FROM t ORDER BY id",
        [[1], [1], [1], [1]],
    ),
    (
        (
            "SELECT first_value(id) OVER w, max(id) OVER w, sum(id) OVER w, count(id) OVER w, "
            "list(id) OVER w FROM t WINDOW w AS (ORDER BY id GROUPS BETWEEN 2 PRECEDING AND 1 "
            "PRECEDING) ORDER BY id"
        ),
        [
            [None, None, None, 0, None],
            [1, 1, "1", 1, [1]],
            [1, 2, "3", 2, [1, 2]],
            [2, 3, "5", 2, [2, 3]],
        ],
    ),
    (
        (
            "SELECT count(DISTINCT g) OVER (ORDER BY id), sum(v) FILTER (WHERE id > 1) OVER () FROM"
            " t ORDER BY id"
        ),
        [[1, "60"], [1, "60"], [2, "60"], [2, "60"]],
    ),
    (
        "SELECT string_agg(g, ',' ORDER BY id DESC) OVER (ORDER BY id) FROM t ORDER BY id",
        [["a"], ["a,a"], ["b,a,a"], ["b,a,a"]],
    ),
    (
        (
            "SELECT g, sum(v) s, rank() OVER (ORDER BY sum(v) DESC) r FROM t GROUP BY g HAVING "
            "count(*) > 0 QUALIFY r <= 2 ORDER BY r"
        ),
        [[None, "40", 1], ["a", "30", 2]],
    ),
    (
        "SELECT g, sum(v), sum(sum(v)) OVER () FROM t GROUP BY ALL ORDER BY g",
        [["a", "30", "70"], ["b", None, "70"], [None, "40", "70"]],
    ),
    ("SELECT DISTINCT ON (g) id FROM t ORDER BY g, v DESC", [[2], [3], [4]]),
    ("SELECT DISTINCT ON (g) id FROM t ORDER BY id DESC LIMIT 2", [[4], [3]]),
    (
        "SELECT DISTINCT ON (1) id % 2, count(*) FROM t GROUP BY id ORDER BY 1, sum(v)",
        [[0, 1], [1, 1]],
    ),
    ("SELECT DISTINCT g FROM t ORDER BY upper(g) DESC", [["b"], ["a"], [None]]),
    (
        (
            "SELECT DISTINCT id % 2, grouping(id % 2) FROM t GROUP BY CUBE (id % 2, g) HAVING "
            "grouping(g) = 0 ORDER BY 2, 1"
        ),
        [[0, 0], [1, 0], [None, 1]],
    ),
    ("SELECT id, count(*) FROM t GROUP BY ROLLUP (id) HAVING id IS NULL", [[None, 4]]),
    (
        "SELECT max(id), count(*), 1 k FROM t WHERE id < 0 GROUP BY GROUPING SETS ((g), (), ())",
        [[None, 0, 1], [None, 0, 1]],
    ),
    ("SELECT 'x' k, count(*) FROM t GROUP BY ROLLUP (k) ORDER BY k", [["x", 4], [None, 4]]),
    (
        (
            "SELECT coalesce(g, 'all') g, count(*) FROM t GROUP BY ROLLUP (g) ORDER BY grouping(g),"
            " 1"
        ),
        [["a", 2], ["all", 1], ["b", 1], ["all", 4]],
    ),
    (
        "SELECT count(*) FROM t GROUP BY id > 2, ROLLUP ((g, v)) ORDER BY 1",
        [[1], [1], [1], [1], [2], [2]],
    ),
    ("SELECT 1, count(*) FROM t WHERE false GROUP BY ALL", [[1, 0]]),
    ("SELECT 1 FROM t HAVING true", [[1]]),
    (
        (
            "WITH RECURSIVE r(n, a, b) AS (SELECT 1, 1, 1 UNION ALL SELECT n + 1, NULL, a FROM r "
            "WHERE n < 3) SELECT * FROM r ORDER BY n"
        ),
        [[1, 1, 1], [2, None, 1], [3, None, None]],
    ),
    (
        (
            "WITH RECURSIVE r(x) AS (SELECT DATE '2024-01-01' UNION ALL SELECT x + INTERVAL 1 DAY "
            "FROM r WHERE x < '2024-01-03') SELECT count(*) FROM r"
        ),
        [[3]],
    ),
    (
        (
            "WITH RECURSIVE r(n) AS (VALUES (1) UNION SELECT n % 3 + 1 FROM r) SELECT count(*) FROM"
            " r a, r b"
        ),
        [[9]],
    ),
    (
        (
            "SELECT (WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < t.id)"
            " SELECT sum(n) FROM r) FROM t ORDER BY id"
        ),
        [["1"], ["3"], ["6"], ["10"]],
    ),
    (
        (
            "SELECT (WITH c AS (SELECT t.id + 1 x) SELECT a.x + b.x FROM c a, c b) FROM t ORDER BY "
            "id"
        ),
        [[4], [6], [8], [10]],
    ),
    (
        (
            "SELECT t.id, w FROM t LEFT JOIN LATERAL (SELECT w FROM u WHERE u.id > t.id ORDER BY "
            "u.id LIMIT 1) q ON true ORDER BY 1"
        ),
        [[1, "x"], [2, None], [3, "z"], [4, "z"]],
    ),
    (
        (
            "SELECT t.id, n FROM t LEFT JOIN LATERAL (SELECT count(*) n FROM u WHERE u.id > t.id) q"
            " ON n > 1 ORDER BY 1"
        ),
        [[1, 3], [2, 2], [3, None], [4, None]],
    ),
    (
        "SELECT id, x FROM t, LATERAL (VALUES (id), (v)) q(x) WHERE id < 3 ORDER BY 1, 2",
        [[1, 1], [1, 10], [2, 2], [2, 20]],
    ),
    (
        "SELECT id, x FROM t LEFT JOIN unnest(l) q(x) ON true ORDER BY 1, 2",
        [[1, 1], [1, 2], [2, None], [3, None], [4, 3], [4, None]],
    ),
    (
        "SELECT id, x FROM t LEFT JOIN unnest(l) q(x) ON x > 1 ORDER BY 1, 2",
        [[1, 2], [2, None], [3, None], [4, 3]],
    ),
    (
        "SELECT x, i FROM t, unnest(l) WITH ORDINALITY q(x, i) ORDER BY id, i",
        [[1, 1], [2, 2], [3, 1], [None, 2]],
    ),
    ("SELECT unnest([1, 2]) a, unnest(['x']) b ORDER BY a", [[1, "x"], [2, None]]),
    ("SELECT unnest(list(id)) x FROM t GROUP BY g ORDER BY x", [[1], [2], [3], [4]]),
    (
        "SELECT DISTINCT unnest(l) x, count(*) OVER () FROM t ORDER BY x",
        [[1, 4], [2, 4], [3, 4], [None, 4]],
    ),
    ("SELECT x.a FROM unnest([{'a': 1}, NULL]) q(x) ORDER BY 1", [[1], [None]]),
    ("SELECT s.* FROM t ORDER BY id", [[1, "x"], [2, None], [None, None], [None, "y"]]),
    ("SELECT unnest(NULL)", []),
    ("SELECT count(*) FROM t, generate_series(1, id)", [[10]]),
    (
        (
            "SELECT count(*) FROM generate_series(DATE '2024-01-01', DATE '2024-03-01', INTERVAL 1 "
            "MONTH)"
        ),
        [[3]],
    ),
    (
        (
            "SELECT id, t.id, u.id FROM t FULL JOIN u USING (id) FULL JOIN (VALUES (9), (7)) z(id) "
            "USING (id) ORDER BY 1"
        ),
        [[1, 1, None], [2, 2, 2], [3, 3, 3], [4, 4, None], [7, None, 7], [9, None, None]],
    ),
    (
        "SELECT * FROM (SELECT g, id FROM t) NATURAL RIGHT JOIN u ORDER BY id",
        [["a", 2, "x"], ["b", 3, None], [None, 7, "z"]],
    ),
    (
        "SELECT * EXCLUDE (id) FROM u a JOIN u b USING (id) ORDER BY id",
        [["x", "x"], [None, None], ["z", "z"]],
    ),
    (
        "SELECT u.* FROM t LEFT JOIN u USING (id) ORDER BY t.id",
        [[None, None], [2, "x"], [3, None], [None, None]],
    ),
    ("SELECT id, count(*) FROM t JOIN u USING (id) GROUP BY t.id ORDER BY id", [[2, 1], [3, 1]]),
    ("SELECT id FROM t ANTI JOIN u USING (id) SEMI JOIN t b ON b.id = t.id + 1 ORDER BY id", [[1]]),
    (
        "SELECT t.id, u.id FROM t FULL JOIN u ON t.id > u.id + 1 ORDER BY 1, 2",
        [[1, None], [2, None], [3, None], [4, 2], [None, 3], [None, 7]],
    ),
    (
        (
            "SELECT t.id, u.id FROM t LEFT JOIN u ON u.id = (SELECT min(id) FROM u z WHERE z.id > "
            "t.id) ORDER BY 1"
        ),
        [[1, 2], [2, 3], [3, 7], [4, 7]],
    ),
    (
        (
            "SELECT t.id, u.id FROM t LEFT JOIN u ON t.id = u.id AND EXISTS (SELECT 1 FROM t z "
            "WHERE z.id = u.id + t.id) ORDER BY 1"
        ),
        [[1, None], [2, 2], [3, None], [4, None]],
    ),
    ("SELECT count(*) FROM t LEFT JOIN (u JOIN u b USING (id)) USING (id)", [[4]]),
    (
        "SELECT 1 a, 'x' b UNION ALL BY NAME SELECT 2.5 c, 2 A ORDER BY a",
        [[1, "x", None], [2, None, "2.5"]],
    ),
    (
        "SELECT NULL a UNION SELECT NULL UNION SELECT DATE '2024-01-01' ORDER BY a",
        [["2024-01-01"], [None]],
    ),
    (
        "SELECT '2024-01-02' a UNION SELECT DATE '2024-01-01' ORDER BY a",
        [["2024-01-01"], ["2024-01-02"]],
    ),
    (
        "SELECT g FROM t EXCEPT ALL SELECT 'a' INTERSECT ALL SELECT g FROM t ORDER BY g DESC",
        [["b"], ["a"], [None]],
    ),
    (
        "SELECT s.a, t.s.b, s['a'], (s).b, l[1], l[-1], l[2:], l[:1], m['k'] FROM t ORDER BY id",
        [
            [1, "x", 1, "x", 1, 2, [2], [1], 1],
            [2, None, 2, None, None, None, [], [], None],
            [None, None, None, None, None, None, None, None, None],
            [None, "y", None, "y", 3, None, [None], [3], None],
        ],
    ),
    ("SELECT s.a, count(*) FROM t GROUP BY s ORDER BY 1", [[1, 1], [2, 1], [None, 1], [None, 1]]),
    (
        (
            "SELECT '{\"a\":[1,{\"b\":2}]}'::json -> 'a' -> 1 ->> 'b',"
            " '{\"a\":1}'::json ->> '$.a' = '1', '[1,2]'::json ->> -1"
        ),
        [["2", True, "2"]],
    ),
    (
        "SELECT ('{\"a\":1}'::json -> 'a')::int + 1, ('{\"a\":[1,2]}'::json -> 'a')::int[]",
        [[2, [1, 2]]],
    ),
    (
        (
            "SELECT [1, NULL] = [1, NULL], {'a': NULL} = {'a': 1}, [1, NULL] < [1, 2], [1] IN "
            "([NULL], [2])"
        ),
        [[True, False, False, False]],
    ),
    ("SELECT id FROM t WHERE (id, g) IN (SELECT id, 'a' FROM u) ORDER BY id", [[2]]),
    (
        "SELECT (id, g) NOT IN (SELECT id, w FROM u) FROM t ORDER BY id",
        [[True], [True], [None], [True]],
    ),
    ("SELECT count(DISTINCT (g, id > 2)) FROM t", [[3]]),
    (
        (
            "SELECT id > ALL (SELECT v FROM t), id < ANY (SELECT v FROM t), v = ALL (SELECT id FROM"
            " u WHERE false) FROM t ORDER BY id"
        ),
        [[False, True, True], [False, True, True], [False, True, True], [False, True, True]],
    ),
    (
        (
            "SELECT NULL + NULL, -NULL, NULL || NULL, NOT NULL, NULL = NULL, coalesce(NULL, NULL), "
            "[NULL], [], {'a': NULL}"
        ),
        [[None, None, None, None, None, None, [None], [], {"a": None}]],
    ),
    (
        (
            "SELECT sum(NULL), max(NULL), count(NULL), avg(NULL), list(NULL), string_agg(NULL, "
            "','), bool_or(NULL)"
        ),
        [[None, None, 0, None, [None], None, None]],
    ),
    (
        (
            "SELECT x + 1, upper(x), x = DATE '2024-01-01', coalesce(x, 'a'), x IN (SELECT g FROM "
            "t) FROM (SELECT NULL x)"
        ),
        [[None, None, None, "a", None]],
    ),
    ("SELECT x FROM (SELECT NULL x) JOIN t ON x = g WHERE x GROUP BY x", []),
    (
        "SELECT [] || ['a'], coalesce(l, []), len([]), [[], [1]] FROM t ORDER BY id",
        [
            [["a"], [1, 2], 0, [[], [1]]],
            [["a"], [], 0, [[], [1]]],
            [["a"], [], 0, [[], [1]]],
            [["a"], [3, None], 0, [[], [1]]],
        ],
    ),
    (
        (
            "SELECT 99999999999999999999999999999999999999 > "
            "0.00000000000000000000000000000000000001"
        ),
        [[True]],
    ),
    ("SELECT interval FROM k", [[1]]),
    ("SELECT k.left, k.interval, k.user, k.order, k.end FROM k", [[1, 1, 1, 1, 1]]),
    (
        (
            "SELECT date, time, timestamp, text, json FROM k WHERE text LIKE 'a' OR json IN (1) OR "
            "date BETWEEN 1 AND 2"
        ),
        [[1, 1, 1, "a", 1]],
    ),
    ("SELECT id + 1 a, a * 2 b FROM t WHERE b > 6 ORDER BY -a", [[5, 10], [4, 8]]),
    ("SELECT -id AS id FROM t ORDER BY id + 0", [[-1], [-2], [-3], [-4]]),
    ("SELECT g, sum(v) v FROM t GROUP BY g HAVING v > 25 ORDER BY g", [["a", "30"], [None, "40"]]),
    (
        (
            "SELECT g || 'x' = 'ax', 'n' || id + 1, id IS NOT DISTINCT FROM 1 OR false, g[1], g NOT"
            " ILIKE 'A' IS TRUE FROM t ORDER BY id"
        ),
        [
            [True, "n2", True, "a", False],
            [True, "n3", False, "a", False],
            [False, "n4", False, "b", True],
            [None, "n5", False, None, False],
        ],
    ),
    (
        (
            "SELECT stddev(id), corr(id, id), var_samp(id), arg_max(v, id), mode(v), any_value(v) "
            "FROM t WHERE id = 3 GROUP BY id"
        ),
        [[None, "NaN", None, None, None, None]],
    ),
    (
        (
            "SELECT CAST('null'::json AS int), 'null'::json ->> '$', TRY_CAST('x' AS int), 1 // 0, "
            "'infinity'::date - DATE '2024-01-01' > 0, year('infinity'::date)"
        ),
        [[None, None, None, None, True, None]],
    ),
    (
        (
            "FROM t SELECT * EXCLUDE (s, l, m, d, p) REPLACE (v + 1 AS v) RENAME (g AS h) ORDER BY "
            "ALL DESC LIMIT 1"
        ),
        [[4, None, 41]],
    ),
    (
        (
            "WITH RECURSIVE r AS (SELECT id, [id] path FROM t WHERE id = 1 UNION SELECT t.id, "
            "list_append(path, t.id) FROM r JOIN t ON t.id = r.id + 1) SELECT path FROM r ORDER BY "
            "id DESC LIMIT 1"
        ),
        [[[1, 2, 3, 4]]],
    ),
    ("SELECT id, format FROM k", [[1, 1]]),
    ("SELECT id, settings FROM k", [[1, 1]]),
    ("SELECT id, sample, prior, range, rows, map, struct FROM k", [[1, 1, 1, 1, 1, 1, 1]]),
    ("SELECT id, convert FROM k", [[1, 1]]),
    (
        (
            "SELECT date, year, value, key, user, position, filter, first FROM k WHERE year <= "
            "value ORDER BY first"
        ),
        [[1, 1, 1, 1, 1, 1, 1, 1]],
    ),
    ("SELECT id FROM k GROUP BY id, view", [[1]]),
    ("SELECT id FROM k ORDER BY id, sort", [[1]]),
    (
        (
            "SELECT (SELECT sum(u.id) OVER (ORDER BY u.id ROWS t.id PRECEDING) FROM u ORDER BY u.id"
            " DESC LIMIT 1) FROM t ORDER BY id"
        ),
        [["10"], ["12"], ["12"], ["12"]],
    ),
    (
        (
            "SELECT t.id, q.id FROM t LEFT JOIN LATERAL (SELECT id FROM u WHERE u.id >= t.id) q ON "
            "q.id + t.id = 5 OR q.id IS NULL ORDER BY 1, 2"
        ),
        [[1, None], [2, 3], [3, None], [4, None]],
    ),
    (
        (
            "SELECT t.id, u.id FROM t FULL JOIN u ON u.id IN (SELECT z.id FROM t z WHERE z.id = "
            "t.id) ORDER BY 1, 2"
        ),
        [[1, None], [2, 2], [3, 3], [4, None], [None, 7]],
    ),
    ("SELECT CASE WHEN id > 1 THEN unnest(l) END FROM t ORDER BY 1", [[3], [None], [None], [None]]),
    (
        "SELECT unnest(l) x FROM t QUALIFY row_number() OVER (ORDER BY id) = 1 ORDER BY x",
        [[1], [2]],
    ),
    (
        "SELECT g, count(*) FROM t GROUP BY ROLLUP (g, g) ORDER BY 1, 2",
        [["a", 2], ["a", 2], ["b", 1], ["b", 1], [None, 1], [None, 1], [None, 4]],
    ),
    (
        (
            "SELECT grouping(g, id), sum(count(*)) OVER (PARTITION BY grouping(g)) FROM t GROUP BY "
            "ROLLUP (g, id) QUALIFY grouping(id) = 1 ORDER BY 1"
        ),
        [[1, "8"], [1, "8"], [1, "8"], [3, "4"]],
    ),
    (
        (
            "SELECT count(*) OVER (ORDER BY p DESC RANGE BETWEEN 1 PRECEDING AND 2.555 FOLLOWING) "
            "FROM t ORDER BY id"
        ),
        [[2], [2], [1], [1]],
    ),
    (
        "SELECT count(*) OVER (ORDER BY d RANGE 1 PRECEDING) FROM t ORDER BY id",
        [[1], [2], [1], [1]],
    ),
    (
        (
            "SELECT array_agg(DISTINCT v ORDER BY v DESC), string_agg(DISTINCT v::text, ',' ORDER "
            "BY v::text) FROM t"
        ),
        [[[40, 20, 10, None], "10,20,40"]],
    ),
    ("SELECT string_agg(DISTINCT v, ',' ORDER BY v) FROM t", [["10,20,40"]]),
    ("SELECT sum(DISTINCT v ORDER BY v), avg(DISTINCT p ORDER BY p) FROM t", [["70", 1.0]]),
    (
        (
            "SELECT median(v) OVER (ORDER BY id), avg(DISTINCT v) OVER (), mode(g) OVER () FROM t "
            "ORDER BY id"
        ),
        [
            [10.0, 23.333333333333332, "a"],
            [15.0, 23.333333333333332, "a"],
            [15.0, 23.333333333333332, "a"],
            [20.0, 23.333333333333332, "a"],
        ],
    ),
    ("SELECT {'a': NULL} x UNION ALL SELECT {'a': 'q'} ORDER BY 1", [[{"a": "q"}], [{"a": None}]]),
    ("SELECT id FROM t JOIN (SELECT 1.0 id) z USING (id)", [[1]]),
    (
        (
            "SELECT (DATE '2024-01-01' + INTERVAL '1 day' * 2)::text, INTERVAL '1' DAY + DATE "
            "'2024-01-01' > '2024-01-01', (INTERVAL '1' YEAR + INTERVAL 2 MONTHS)::text"
        ),
        [["2024-01-03 00:00:00", True, "1 year 2 months"]],
    ),
]

WITH_PARAMETERS = [
    (
        (
            "SELECT sum(v) OVER (ORDER BY id ROWS BETWEEN :a PRECEDING AND :b FOLLOWING) FROM t "
            "ORDER BY id"
        ),
        {"a": 1, "b": 0},
        [["10"], ["30"], ["20"], ["40"]],
    ),
    (
        "SELECT count(*) OVER (ORDER BY v RANGE :a PRECEDING) FROM t ORDER BY id",
        {"a": 10},
        [[1], [2], [1], [1]],
    ),
    (
        (
            "SELECT lag(id, :n, 0) OVER w, ntile(:n) OVER w, nth_value(id, :n) OVER w FROM t WINDOW"
            " w AS (ORDER BY id) ORDER BY id"
        ),
        {"n": 2},
        [[0, 1, None], [0, 1, 2], [1, 2, 2], [2, 2, 2]],
    ),
    (
        (
            "SELECT lag(id, :n, 0) OVER w, ntile(:n) OVER w FROM t WINDOW w AS (ORDER BY id) ORDER "
            "BY id"
        ),
        {"n": None},
        [[None, None], [None, None], [None, None], [None, None]],
    ),
    (
        "SELECT id // :n, count(*) FROM t GROUP BY id // :n ORDER BY 1",
        {"n": 2},
        [[0, 1], [1, 2], [2, 1]],
    ),
    ("SELECT :n::int, count(*) FROM t WHERE false GROUP BY 1", {"n": 2}, []),
    (
        (
            "WITH RECURSIVE r(n, p) AS (SELECT 1, NULL::int UNION ALL SELECT n + 1, n FROM r WHERE "
            "n < :m) SELECT * FROM r ORDER BY n"
        ),
        {"m": 3},
        [[1, None], [2, 1], [3, 2]],
    ),
    ("SELECT * FROM range(:a, :b)", {"a": 1, "b": 3}, [[1], [2]]),
    (
        (
            "(SELECT id FROM t ORDER BY id DESC LIMIT 1) UNION ALL (SELECT id FROM u ORDER BY id "
            "LIMIT 1) ORDER BY id LIMIT :n OFFSET :o"
        ),
        {"n": None, "o": 1},
        [[4]],
    ),
    (
        "SELECT l[:i], m[:k], s.a = :i FROM t ORDER BY id",
        {"i": 1, "k": "k"},
        [[1, 1, True], [None, None, False], [None, None, None], [3, None, None]],
    ),
    ("SELECT '{\"a\":1}'::json ->> :k", {"k": "a"}, [["1"]]),
    (
        (
            "SELECT (TIMESTAMP '2024-03-10 02:30:00' AT TIME ZONE 'America/New_York' AT TIME ZONE "
            ":z)::text"
        ),
        {"z": "Asia/Tokyo"},
        [["2024-03-10 16:30:00"]],
    ),
    (
        (
            "SELECT (d + INTERVAL (id) DAY)::text, (d + :n * INTERVAL '1 day')::text, (d + "
            ":n)::text FROM t WHERE id = 1"
        ),
        {"n": 2},
        [["2024-01-02 00:00:00", "2024-01-03 00:00:00", "2024-01-03"]],
    ),
    (
        "SELECT id = ANY (:l), id <> ALL (:l) FROM t ORDER BY id",
        {"l": [1, None]},
        [[True, False], [None, None], [None, None], [None, None]],
    ),
    ("SELECT id FROM t WHERE :x IS NULL OR id = :x ORDER BY id", {"x": None}, [[1], [2], [3], [4]]),
    (
        "SELECT id FROM t WHERE (:x IS NULL OR d >= :x) AND g LIKE '%' || :p || '%' ORDER BY id",
        {"x": "2024-01-02", "p": "a"},
        [[2]],
    ),
    (
        "SELECT id FROM t WHERE id BETWEEN ? AND ? AND ? ORDER BY id LIMIT ?",
        [2, 4, True, 2],
        [[2], [3]],
    ),
    ("SELECT $2 + id, $1 || g FROM t WHERE id = $2", ["x", 1], [[2, "xa"]]),
    (
        (
            "SELECT CASE WHEN :b THEN :x ELSE id END, coalesce(:x, v), greatest(:x, id) FROM t "
            "ORDER BY id"
        ),
        {"b": True, "x": None},
        [[None, 10, 1], [None, 20, 2], [None, None, 3], [None, 40, 4]],
    ),
    (
        "SELECT id FROM t ORDER BY CASE :k WHEN 'v' THEN v END DESC, id",
        {"k": "v"},
        [[4], [2], [1], [3]],
    ),
    (
        "SELECT string_agg(g, :s ORDER BY id), quantile_cont(v, :q) FROM t",
        {"s": "-", "q": 0.5},
        [["a-a-b", 20.0]],
    ),
    (
        "SELECT p * :r * :r * :r FROM t WHERE id = 1",
        {"r": 1.5},
        [["4.21875000000000000000000000000000"]],
    ),
    (
        (
            "SELECT strftime(d, :f), regexp_replace(g, :r, 'z', :o), regexp_extract(g, :r, :n) FROM"
            " t WHERE id = 1"
        ),
        {"f": "%Y", "r": "(a)", "o": "g", "n": 1},
        [["2024", "z", "a"]],
    ),
    ("SELECT unnest(:l::int[])", {"l": [1, 2]}, [[1], [2]]),
    ("SELECT id FROM t WHERE list_contains(:l, id)", {"l": [1]}, [[1]]),
    ("SELECT :x UNION ALL SELECT 1 ORDER BY 1", {"x": 2}, [[1], [2]]),
    (
        "SELECT * FROM (VALUES (:x, 'a'), (1, :y)) ORDER BY 1",
        {"x": 2, "y": None},
        [[1, None], [2, "a"]],
    ),
    ("SELECT :a + :b, -:a", {"a": 1, "b": 2}, [["3.0000000000", "-1.0000000000"]]),
    (
        "SELECT count(*) OVER (ORDER BY p RANGE :n PRECEDING) FROM t ORDER BY id",
        {"n": 1.5},
        [[1], [2], [1], [1]],
    ),
    ("SELECT id FROM t WHERE :x IS NULL OR id IN :x ORDER BY id", {"x": [1]}, [[1]]),
    ("SELECT id FROM t WHERE :x = '' OR g = :x ORDER BY id", {"x": "b"}, [[3]]),
]

# DuckDB refuses these, or docs/sql.md and standard SQL give them another meaning.
BEYOND_DUCKDB = [
    ("SELECT abs(-(9223372036854775808)) > 0", None, [[True]]),
    ("SELECT sum(id) BETWEEN 0.5 AND 10.0000000001 FROM t", None, [[True]]),
    (
        "SELECT count(*) OVER (ORDER BY d RANGE :a PRECEDING) FROM t ORDER BY id",
        {"a": "P1D"},
        [[1], [2], [1], [1]],
    ),
    (
        (
            "WITH RECURSIVE r(n, p) AS (SELECT 1, NULL UNION ALL SELECT n + 1, n FROM r WHERE n < "
            "3) SELECT * FROM r ORDER BY n"
        ),
        None,
        [[1, None], [2, 1], [3, 2]],
    ),
    (
        (
            "WITH RECURSIVE r(n, m) AS (SELECT 1, 100.00 UNION ALL SELECT n + 1, m * 2 FROM r WHERE"
            " n < 6) SELECT max(m) FROM r"
        ),
        None,
        [["3200.00"]],
    ),
    (
        "SELECT (1, NULL) = (1, 2), (1, NULL) < (2, 2), (1, 2) IN ((1, NULL), (3, 4))",
        None,
        [[None, True, None]],
    ),
    ("SELECT (d - INTERVAL :n DAY)::text FROM t WHERE id = 1", {"n": 2}, [["2023-12-30 00:00:00"]]),
    (
        "SELECT v IN :l, v NOT IN :l, v = ANY (:l) FROM t ORDER BY id",
        {"l": []},
        [[False, True, False], [False, True, False], [False, True, False], [False, True, False]],
    ),
    (
        "SELECT id IN :l, id NOT IN :l FROM t ORDER BY id",
        {"l": [1, None]},
        [[True, False], [None, None], [None, None], [None, None]],
    ),
    (
        (
            "SELECT 99999999999999999999999999999999999999 IN (0.5, 1), "
            "99999999999999999999999999999999999999 BETWEEN 0.5 AND 1"
        ),
        None,
        [[False, False]],
    ),
    ("SELECT 99999999999999999999999999999999999999 IN (SELECT p FROM t)", None, [[None]]),
    (
        ("SELECT count(*) FROM (SELECT 99999999999999999999999999999999999999 p) JOIN t USING (p)"),
        None,
        [[0]],
    ),
    (
        (
            "SELECT 999999999999999999::decimal(18,0) + 1::decimal(18,0), 9999999999.99 * "
            "9999999999.99, -9223372036854775808, 9223372036854775808"
        ),
        None,
        [
            [
                "1000000000000000000",
                "99999999999800000000.0001",
                "-9223372036854775808",
                "9223372036854775808",
            ]
        ],
    ),
    (
        "SELECT 1 AS left, 2 AS order, 3 AS from, 4 year, 5 value, 6 key, 7 first",
        None,
        [[1, 2, 3, 4, 5, 6, 7]],
    ),
    (
        'SELECT id AS "A", v AS a FROM t ORDER BY "A" DESC',
        None,
        [[4, 40], [3, None], [2, 20], [1, 10]],
    ),
    ("SELECT id FROM t WHERE d BETWEEN :d - INTERVAL 7 DAY AND :d", {"d": "2024-02-03"}, [[3]]),
    (
        "SELECT count(*) FROM t GROUP BY GROUPING SETS (ROLLUP (g), (id, v)) ORDER BY 1",
        None,
        [[1], [1], [1], [1], [1], [1], [2], [4]],
    ),
    (
        (
            "WITH RECURSIVE r(n, m) AS (SELECT 1, 100.00 UNION ALL SELECT n + 1, m * 1.05"
            " FROM r WHERE n < 3) SELECT max(m) FROM r"
        ),
        None,
        [["110.25"]],
    ),
    (
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT n FROM r LIMIT 3",
        None,
        [[1], [2], [3]],
    ),
    (
        (
            "SELECT t.id, w FROM t, LATERAL (SELECT w FROM u WHERE u.id > t.id ORDER BY "
            "u.id LIMIT :n) q ORDER BY 1"
        ),
        {"n": 1},
        [[1, "x"], [2, None], [3, "z"], [4, "z"]],
    ),
    ("SELECT id IN :l FROM t ORDER BY id", {"l": None}, [[None], [None], [None], [None]]),
    (
        "SELECT round(p, :n), p * :r FROM t ORDER BY id",
        {"n": 1, "r": 1.5},
        [["1.3", 1.875], ["2.5", 3.75], [None, None], ["-0.8", -1.125]],
    ),
    ("SELECT id FROM t WHERE id IN (SELECT unnest(:l))", {"l": [1]}, [[1]]),
    (
        (
            "SELECT sum(p) * sum(p), sum(p) % 2, sum(id) // 3, avg(p), median(p), "
            "round(sum(p), -1) FROM t"
        ),
        None,
        [["9.0000", "1.00", 3, 1.0, "1.25", "0"]],
    ),
    ("SELECT top, first FROM k", None, [[1, 1]]),
    (
        (
            "SELECT top - 1, filter + 1, position * 2, date - year, value[1] FROM (SELECT"
            " * REPLACE ([value] AS value) FROM k)"
        ),
        None,
        [[0, 2, 2, 0, 1]],
    ),
    (
        "SELECT id, interval, time, timestamp FROM k WHERE interval > 0 ORDER BY interval DESC",
        None,
        [[1, 1, 1, 1]],
    ),
    (
        (
            "SELECT id, view, sort, format, range, rows, map, struct, array_agg(id) FROM "
            "k GROUP BY ALL"
        ),
        None,
        [[1, 1, 1, 1, 1, 1, 1, 1, [1]]],
    ),
    (
        (
            "SELECT id, sample, cluster, settings, exclude, prior, trim, extract, floor, "
            "convert FROM k"
        ),
        None,
        [[1, 1, 1, 1, 1, 1, 1, 1, 1, 1]],
    ),
    (
        "SELECT value.id FROM k value JOIN k user ON user.id = value.id JOIN k top ON true",
        None,
        [[1]],
    ),
    (
        (
            "SELECT g IS DISTINCT FROM 'a' AND id > 1, NOT v IS NULL, -id::text::int, 2 ^"
            " 3 * 2, -2 ^ 2 FROM t ORDER BY id"
        ),
        None,
        [
            [False, True, -1, 16.0, 4.0],
            [False, True, -2, 16.0, 4.0],
            [True, False, -3, 16.0, 4.0],
            [True, True, -4, 16.0, 4.0],
        ],
    ),
    ("SELECT id, view FROM k", None, [[1, 1]]),
    ("SELECT id, sort FROM k", None, [[1, 1]]),
    ("SELECT id, exclude FROM k", None, [[1, 1]]),
    ("SELECT id, trim FROM k", None, [[1, 1]]),
    ("SELECT id, extract, floor FROM k", None, [[1, 1, 1]]),
    ("SELECT interval - 1 FROM k", None, [[0]]),
    ("SELECT interval x FROM k", None, [[1]]),
    (
        (
            "SELECT id FROM k WHERE interval IN (1) AND interval IS NOT NULL AND interval"
            " BETWEEN 1 AND 2"
        ),
        None,
        [[1]],
    ),
    ("SELECT * FROM u, k sample LIMIT 0", None, []),
    (
        "SELECT x.id FROM t x WHERE EXISTS (SELECT 1 FROM u WHERE u.id > x.id LIMIT :n) ORDER BY 1",
        {"n": 1},
        [[1], [2], [3], [4]],
    ),
    (
        (
            "SELECT (SELECT w FROM u WHERE u.id > t.id ORDER BY u.id LIMIT 1 OFFSET :n) "
            "FROM t ORDER BY id"
        ),
        {"n": 1},
        [[None], ["z"], [None], [None]],
    ),
    (
        "SELECT id NOT IN :l, id <> ALL (:l) FROM t ORDER BY id",
        {"l": None},
        [[None, None], [None, None], [None, None], [None, None]],
    ),
    (
        "SELECT date_trunc(:p, d::timestamp)::text FROM t WHERE id = 1",
        {"p": "month"},
        [["2024-01-01 00:00:00"]],
    ),
    (
        "SELECT date_trunc(:p, d)::text FROM t WHERE id = 1",
        {"p": "month"},
        [["2024-01-01 00:00:00"]],
    ),
    ("SELECT sum(v) // count(*) FROM t", None, [[17]]),
    (
        (
            "SELECT 'a' || 'b' LIKE 'ab', 'ab' ~ 'a' || 'b', 'ab' ~ 'a', "
            "'{\"a\":\"x\"}'::json ->> 'a' || 'y', 1 BETWEEN 0 AND 2 = true, 'a' LIKE 'a' = "
            "true"
        ),
        None,
        [[True, True, True, "xy", True, True]],
    ),
    ("SELECT id FROM t JOIN unnest(:l) q(x) ON x = id", {"l": [1]}, [[1]]),
    ("WITH a AS (SELECT :n n) SELECT id FROM t, a WHERE id = n", {"n": 1}, [[1]]),
]

CASES = [(sql, None, rows) for sql, rows in QUERIES] + WITH_PARAMETERS + BEYOND_DUCKDB


def chained_ctes(step):
    steps = "".join(f", c{i + 1} AS ({step.replace('@', f'c{i}')})" for i in range(999))
    return f"WITH c0 AS (SELECT id FROM t){steps} SELECT max(id) FROM c999"


def nested(layer, core):
    for _ in range(190):
        core = layer.replace("@", core)
    return core


def greatest(expression):
    return f"SELECT max({expression}) FROM t"


LONG = {
    "sum": (greatest(" + ".join(["id"] * 900)), [3600]),
    "concatenation": (greatest(" || ".join(["g"] * 900)), ["b" * 900]),
    "columns": (
        f"SELECT {', '.join(f'id + {i}' for i in range(2000))} FROM t WHERE id = 1",
        list(range(1, 2001)),
    ),
    "computing CTEs": (chained_ctes("SELECT id + 1 AS id FROM @"), [1003]),
    "filtering CTEs": (chained_ctes("SELECT id FROM @ WHERE id < 4"), [3]),
    "grouping CTEs": (chained_ctes("SELECT id FROM @ GROUP BY id"), [4]),
    "limiting CTEs": (chained_ctes("SELECT id FROM @ ORDER BY id LIMIT 2"), [2]),
    "nested CASE": (greatest(nested("CASE WHEN id < 4 THEN @ END", "id")), [3]),
    "nested calls": (greatest(nested("coalesce(@, 50)", "v")), [50]),
    "nested FROM": (nested("SELECT id + 1 AS id FROM (@)", "SELECT min(id) id FROM t"), [191]),
    "nested scalar": (nested("SELECT (@)", greatest("id")), [4]),
    "nested IN": (nested("SELECT id FROM t WHERE id IN (@)", "SELECT 2"), [2]),
    "nested WITH": (nested("WITH c AS (@) FROM c", greatest("id")), [4]),
}


@pytest.fixture(scope="module")
def sidecar(lab):
    folder = lab.folder()
    for name, sql in TABLES.items():
        table = duckdb.sql(sql).to_arrow_table()
        # A required column lets the planner promise that a result holds no NULL.
        schema = pa.schema(field.with_nullable(field.name != "id") for field in table.schema)
        pq.write_table(table.cast(schema), folder / f"{name}.parquet")
    return lab.serve(file_sources(folder))


@pytest.mark.parametrize(("sql", "params", "rows"), CASES, ids=[case[0][:80] for case in CASES])
def test_query(sidecar, sql, params, rows):
    result = sidecar.query(sql, params=params)
    assert_rows(result, rows, ordered="ORDER BY" in sql)
    assert broken_promise(sidecar.arrow(sql, params=params), result["columns"]) is None


@pytest.mark.parametrize("shape", LONG)
def test_long_query(sidecar, shape):
    sql, row = LONG[shape]
    assert_rows(sidecar.query(sql), [row])
