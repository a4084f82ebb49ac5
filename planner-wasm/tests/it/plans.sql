-- PostgreSQL text: equality keeps the index, order goes by code point
SELECT id FROM users WHERE name = 'a' AND code < 'b'
SELECT id FROM users WHERE name < 'a'
SELECT id FROM users WHERE name = code
SELECT id FROM users WHERE nick = :nick
SELECT id FROM users WHERE nick <> 'a'
SELECT id FROM users WHERE legacy = 'a'
SELECT b FROM (SELECT legacy AS a, legacy AS b FROM users) t ORDER BY b LIMIT 1
SELECT id FROM users WHERE grade = 'a' OR mail IN ('a', 'b')
SELECT id FROM users WHERE NOT (grade = 'a')
SELECT id FROM users WHERE token = '0a1b2c3d-4e5f-6071-8293-a4b5c6d7e8f9' OR token = 'x' OR token = :token
SELECT id FROM users WHERE mood = 'sad' OR mood = 'nope' ORDER BY mood LIMIT 1
SELECT id FROM users WHERE name LIKE 'C:\%' AND code LIKE 'a#_!' ESCAPE '#'
SELECT id FROM users WHERE name LIKE code ESCAPE '#'
SELECT id FROM users WHERE name ILIKE 'a%'
-- Functions, casts and types
SELECT id FROM users WHERE length(name) = 1 AND upper(name) = 'A'
SELECT id FROM users WHERE id / 2 > 1 AND ratio / 2 > 1 AND ratio * 2 > 1 AND id / 1e-300 > 1
SELECT id FROM users WHERE CAST(id AS TEXT) = '1' AND CAST(name AS INTEGER) = 1 AND TRY_CAST(id AS BIGINT) = 1
SELECT id FROM orders WHERE total > 1e0 AND wide > 1e0
SELECT id FROM users WHERE ratio = 0.5 AND id = 1.0 AND id < 1.5
SELECT id FROM users WHERE pause > INTERVAL '1 day' AND pause IS NOT NULL AND doc = '{}'
SELECT id FROM users WHERE joined < DATE '2024-01-31' + INTERVAL '1' MONTH AND joined > now() - INTERVAL '1 day'
SELECT id FROM users WHERE date_trunc('month', joined) = '2024-01-01' AND date_trunc('century', joined) = '2000-01-01'
SELECT id FROM users WHERE date_trunc(:unit, joined) = '2024-01-01' AND round(id, :places) = 1
SELECT id FROM users WHERE joined > DATE '-9000-01-01'
SELECT id FROM users WHERE random() < 0.5 AND id > 1
SELECT id FROM users WHERE id IN :ids AND name NOT IN :names
-- A superset is pushed only under AND and OR, and nothing that counts rows goes over it
SELECT id FROM users WHERE (id = 1 AND upper(name) = 'A') OR id = 2 LIMIT 1
SELECT id FROM users WHERE upper(name) = 'A' OR id = 2
SELECT count(*) FROM users WHERE NOT (id = 1 AND upper(name) = 'A')
-- Sorts and limits
SELECT upper(name) FROM users ORDER BY id DESC LIMIT :n
SELECT id FROM users ORDER BY joined DESC, name NULLS FIRST, token LIMIT 5 OFFSET 2
SELECT id FROM users ORDER BY id
SELECT id FROM users LIMIT :n + 1
SELECT id FROM (SELECT id FROM users ORDER BY id LIMIT 3) t WHERE id > 1
SELECT id FROM (SELECT id, random() AS r FROM users) t WHERE r < 0.5
SELECT CASE WHEN active THEN doc END, CASE WHEN active THEN [id] END FROM users
SELECT CASE WHEN active THEN doc END FROM users
SELECT kind FROM events WHERE random() < 0.5 AND user_id > 1 LIMIT 1
-- Groups
SELECT * FROM (SELECT count(*) AS n FROM users) t WHERE 1 = 0
SELECT user_id, sum(total), count(*) FILTER (WHERE total > 1) FROM orders GROUP BY 1 HAVING user_id > 1 AND sum(total) > 5
SELECT DISTINCT nick, name || code FROM users
SELECT min(name), max(code) FROM users
SELECT max(active) FROM users
SELECT string_agg(name, ',' ORDER BY id) FROM users
SELECT name, count(*) FROM users GROUP BY ROLLUP (name) HAVING name = 'a'
SELECT * FROM (SELECT id, name, row_number() OVER (PARTITION BY name) AS n FROM users) t WHERE name = 'a' AND id > 1
-- Joins within a source
SELECT o.id FROM orders o JOIN users u ON u.id = o.user_id WHERE u.name = 'a'
SELECT a.id FROM orders a JOIN orders b ON a.user_id = b.user_id
SELECT o.id FROM orders o FULL JOIN users u ON u.id = o.user_id
SELECT u.id FROM users u LEFT JOIN orders o ON u.id = o.user_id AND o.total > 1 AND u.active WHERE o.id IS NULL
SELECT u.id FROM users u LEFT JOIN orders o ON u.id = o.user_id WHERE o.total > 1
SELECT u.id, o.one FROM users u LEFT JOIN (SELECT user_id, 1 AS one FROM orders) o ON u.id = o.user_id
SELECT count(*) FROM orders o, events e, users u WHERE u.id = o.user_id AND e.user_id = u.id
SELECT u.id FROM users u, LATERAL (SELECT id FROM orders WHERE id = u.id) o
SELECT u.id FROM users u JOIN leads l ON l.id = u.id
SELECT u.id FROM users u LEFT JOIN orders o ON u.id = o.user_id AND upper(u.name) > CAST(o.id AS TEXT)
-- Subqueries
SELECT id FROM users WHERE EXISTS (SELECT 1 FROM orders a FULL JOIN orders b ON a.id < b.id)
SELECT id FROM users WHERE id > ALL (SELECT user_id FROM orders)
SELECT id FROM users u WHERE EXISTS (SELECT 1 FROM orders WHERE user_id > u.id)
SELECT id FROM users u WHERE NOT EXISTS (SELECT 1 FROM orders WHERE user_id = u.id) AND id IN (SELECT user_id FROM orders)
SELECT id FROM users WHERE id NOT IN (SELECT user_id FROM orders)
SELECT (SELECT name FROM users WHERE id = o.user_id) FROM orders o
SELECT (SELECT sum(total) FROM orders WHERE user_id = u.id) FROM users u
SELECT id FROM users WHERE id IN (SELECT id FROM leads)
SELECT id FROM big_orders WHERE id = 1
-- Keys go to a side only if its unmatched rows do not count
SELECT e.kind, u.name FROM events e LEFT JOIN users u ON u.id = e.user_id
SELECT e.kind, u.name FROM users u LEFT JOIN events e ON u.id = e.user_id
SELECT id FROM users WHERE id NOT IN (SELECT user_id FROM events)
SELECT id FROM users u WHERE NOT EXISTS (SELECT 1 FROM events e WHERE e.user_id = u.id)
SELECT e.kind FROM events e JOIN (SELECT id FROM users ORDER BY id LIMIT 3) u ON u.id = e.user_id
SELECT e.kind FROM events e JOIN (SELECT id, rank() OVER (ORDER BY name) r FROM users) u ON u.id = e.user_id AND r = 1
SELECT e.kind FROM events e JOIN users u ON u.legacy = e.kind
SELECT l.id FROM leads l JOIN users u ON u.token = l.name WHERE (l.id = 1 AND u.id = 2) OR (l.id = 3 AND u.id = 4)
-- MySQL
SELECT id FROM leads WHERE name = 'a' AND town = :town
SELECT id FROM leads WHERE name <> 'a\' AND name < 'b' AND town IN :towns
SELECT id FROM leads WHERE name LIKE 'ab%' OR name LIKE 'az%' OR town LIKE 'ab%' OR name LIKE :pattern
SELECT name, score, count(*) FROM leads GROUP BY 1, 2 HAVING count(*) > 1
SELECT count(*) FILTER (WHERE id > 1) FROM leads
SELECT id FROM leads ORDER BY span LIMIT 1
SELECT id FROM leads WHERE id = (SELECT max(tiny) FROM leads) OR seen = now()
SELECT id FROM leads WHERE id = (SELECT avg(id) FROM leads) AND id = :id AND id IN (SELECT tiny FROM leads) AND tiny IN :tiny
SELECT id FROM leads WHERE seen > now() - INTERVAL '1 month 2 days' AND seen + INTERVAL '1 day' > now() AND seen < now() + INTERVAL '9000 years'
SELECT id FROM leads WHERE seen < '2024-01-01' OR seen IS NULL ORDER BY seen DESC LIMIT :n
SELECT id FROM leads ORDER BY seen, score NULLS FIRST LIMIT 1
SELECT id FROM leads WHERE id - 1 < 0 AND tiny * tiny > 0 AND score < 'Infinity' AND span > '10:00' AND seen < 'infinity'
