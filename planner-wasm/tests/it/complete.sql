-- The start of a statement, and keywords by clause
‸
sel‸
SELECT id ‸
SELECT * ‸
select id from users wh‸
SELECT id FROM users ‸
SELECT id FROM users u LEFT ‸
SELECT id FROM users WHERE id ‸
SELECT id FROM users WHERE id IS ‸
SELECT id FROM users GROUP ‸
SELECT id FROM users ORDER BY id ‸
SELECT id FROM users UNION ‸
SELECT CASE WHEN active ‸ FROM users
SELECT rank() OVER (‸) FROM users
SELECT id AS ‸ FROM users
SELECT CAST(id AS ti‸) FROM users
SELECT id::‸ FROM users
-- Tables
SELECT * FROM ‸
SELECT * FROM or‸
SELECT * FROM pg.‸
SELECT * FROM users, le‸ WHERE id = 1
WITH orders AS (SELECT 1 AS a), recent AS (SELECT 2 AS b) SELECT * FROM ‸
WITH first AS (SELECT 1 AS a), second AS (SELECT * FROM f‸), further AS (SELECT 3) SELECT 1
SELECT * FROM (‸
SELECT 1; SELECT * FROM ev‸; SELECT 2
-- Columns
SELECT ‸ FROM orders
SELECT to‸ FROM orders
SELECT id, ‸, total FROM orders
SELECT o.‸ FROM orders o
SELECT orders.‸
SELECT o.t‸otal FROM orders AS o
SELECT i‸ FROM orders o JOIN leads l ON l.id = o.id
SELECT i‸ FROM orders JOIN leads USING (id)
SELECT sum(‸ FROM orders
SELECT sum(o.‸ FROM orders o WHERE total >
SELECT * FROM orders WHERE total > 1 AND ‸
SELECT * FROM orders WHERE ‸ GROUP BY
SELECT user_id, sum(total) AS spent FROM orders GROUP BY 1 ORDER BY sp‸
SELECT "us‸ FROM orders
SELECT 'é𝒳', /* 𝒳 */ w‸ FROM orders
SELECT * EXCLUDE (‸) FROM orders
FROM orders SELECT ‸
SELECT b.‸ FROM big_orders b
SELECT x.‸ FROM (SELECT 1 AS "two words", 2 AS "select") x
-- Through CTEs and subqueries, whatever else is unfinished
WITH t AS (SELECT id AS key, total * 2 AS twice FROM orders) SELECT ‸ FROM t
WITH t (a, b) AS (SELECT id, total FROM orders) SELECT t.‸ FROM t
WITH t AS (SELECT id, total + , wide FROM orders WHERE) SELECT t.‸ FROM t
WITH t AS (SELECT ‸ FROM orders) SELECT * FROM users
WITH t AS (SELECT o.‸ FROM orders o
WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT r.‸ FROM r) SELECT * FROM r
SELECT s.‸ FROM (SELECT kind, count(*) AS n FROM events GROUP BY) s
SELECT * FROM (SELECT ‸ FROM orders) s JOIN users ON
SELECT * FROM users u WHERE EXISTS (SELECT 1 FROM orders WHERE user_id = i‸)
SELECT * FROM orders o WHERE id IN (SELECT id FROM leads WHERE score > o.‸
SELECT (SELECT max(‸) FROM leads) FROM orders
SELECT * FROM orders o, LATERAL (SELECT o.‸) x
SELECT * FROM events e, unnest(e.‸)
SELECT id FROM users UNION SELECT ‸ FROM orders
SELECT l.‸ FROM (orders o JOIN leads l ON o.id = ) JOIN users u
SELECT ‸ FROM nowhere, orders
-- Struct fields
SELECT place.‸ FROM events
SELECT e.place.c‸ FROM events e
SELECT [place][1].‸ FROM events
-- Joins
SELECT * FROM users u JOIN ‸
SELECT * FROM orders JOIN us‸
SELECT * FROM users u JOIN orders o ON ‸
WITH t AS (SELECT user_id AS buyer FROM orders) SELECT * FROM t JOIN users ON ‸
SELECT * FROM users u JOIN orders o ON o.‸ JOIN leads l ON true
SELECT * FROM users JOIN leads USING (‸)
-- Functions, parameters and enum labels
SELECT cou‸ FROM orders
SELECT * FROM orders WHERE cou‸
SELECT * FROM orders WHERE id = :first OR id = :‸
SELECT * FROM users WHERE mood = '‸'
SELECT * FROM users u WHERE u.mood NOT IN ('sad', 'h‸
-- Nothing inside comments, numbers and other strings
SELECT id -- us‸
SELECT /* ‸ */ id FROM users
SELECT 1‸ FROM users
SELECT 'us‸' FROM users
