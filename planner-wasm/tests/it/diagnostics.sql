-- Statements and syntax
DELETE FROM users
SELECT 1; SELECT 2
WITH gone AS (DELETE FROM users RETURNING id) SELECT * FROM gone
SELECT id INTO copy FROM users FOR UPDATE
SELECT id FORM users
SELECT id FROM (SELECT id FROM users WHERE) t
SELECT CASE WHEN active THEN 1 FROM users
SELECT (1 + 2
SELECT 'open
SELECT TOP 5 `id` FROM users
SELECT id FROM users LIMIT 5, 10
SELECT * FROM read_csv('/etc/passwd')
SELECT name COLLATE "C" FROM users TABLESAMPLE SYSTEM (5)
SELECT 1 FROM users u ASOF JOIN orders o ON o.id >= u.id
SELECT list_transform(tags, x -> x) FROM events
-- Names
SELECT '😀', nmae, u.jioned, x.id FROM users u
SELECT users.id FROM users u
SELECT u.total FROM users u JOIN orders o ON o.user_id = u.id
SELECT id FROM users, orders WHERE user_id = users.id
SELECT id FROM users WHERE name = "Ann"
SELECT name FROM usres
SELECT place.cty, lenght(kind), CAST(kind AS INTEGR) FROM events
SELECT 1 FROM users, users
SELECT NULL.id, :p.id FROM events WHERE tags = 'a'
SELECT * FROM ouroboros
-- Types
SELECT substring(id), name + code, id = name, joined > 'soon' FROM users
SELECT id FROM users WHERE id AND name = 5
SELECT CASE WHEN active THEN id ELSE name END, CAST(joined AS INTEGER) FROM users
SELECT id FROM users UNION SELECT id, total FROM orders
SELECT id FROM users WHERE id = :x AND name = :x
SELECT wide * wide * wide * wide FROM orders
-- Groups and windows
SELECT name, count(*) FROM users WHERE max(id) > 1 GROUP BY code
SELECT sum(count(*)), rank() FROM users
SELECT DISTINCT name FROM users ORDER BY id, 3
SELECT sum(id) OVER (ORDER BY name RANGE 1 PRECEDING), sum(id) OVER w FROM users
WITH RECURSIVE r AS (SELECT * FROM r UNION ALL SELECT 1) SELECT * FROM r
-- Warnings
SELECT id FROM users WHERE name = NULL OR ratio = 0.1
SELECT id FROM users WHERE id NOT IN (SELECT user_id FROM orders)
SELECT id FROM users WHERE id NOT IN (SELECT user_id FROM orders WHERE user_id IS NOT NULL)
SELECT u.id FROM users u, orders o, (SELECT max(id) FROM leads) m
-- Result and parameter types
SELECT id ISNULL AS missing FROM orders WHERE total > :half * 2
SELECT id, name FROM users GROUP BY GROUPING SETS (ROLLUP (id), name)
SELECT u.id, o.id, coalesce(o.total, 0) AS t, u.id / 2 AS half, u.id % o.id AS rest FROM users u LEFT JOIN orders o ON o.user_id = u.id
SELECT count(*), sum(id), avg(id), (SELECT count(*) FROM orders) AS n FROM users
SELECT id, sum(id) AS s, grouping(id) AS g FROM users GROUP BY ROLLUP (id)
SELECT user_id, sum(id) AS s, max(id) FILTER (WHERE total > 1) AS m FROM orders WHERE user_id > 0 GROUP BY ALL
SELECT total * total AS a, total + 1 AS b, round(total, 1) AS c, NULL AS d FROM orders
SELECT id FROM users FULL JOIN leads USING (id)
SELECT * EXCLUDE (tags, place), tag, place.* FROM events, UNNEST(tags) AS t(tag)
WITH RECURSIVE r(n, m) AS (SELECT id, id FROM users UNION ALL SELECT m + 1, NULL FROM r) SELECT * FROM r
SELECT id FROM orders WHERE (:min IS NULL OR total > :min) AND user_id IN :ids AND id < :n + 0.5 LIMIT :rows
