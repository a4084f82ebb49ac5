-- Columns
SELECT na‸me FROM users
SELECT u.‸id FROM users u
SELECT u.i‸d FROM orders o LEFT JOIN users u ON u.id = o.user_id
WITH t AS (SELECT total AS amount FROM orders) SELECT a.amo‸unt FROM t a, t b
SELECT ke‸y FROM (SELECT user_id AS key, count(*) FROM orders GROUP BY 1)
SELECT tw‸ice FROM (SELECT id * 2 AS twice FROM orders) WHERE
SELECT sum(total) AS sp‸ent FROM orders
SELECT sum(total) AS spent FROM orders ORDER BY sp‸ent
SELECT count(*) AS total FROM orders ORDER BY to‸tal
SELECT * FROM users u WHERE EXISTS (SELECT 1 FROM orders WHERE user_id = u.i‸d)
SELECT place.ci‸ty FROM events
SELECT nowh‸ere FROM users
-- Tables
SELECT * FROM ord‸ers o
SELECT * FROM orders ‸o
SELECT ‸o.id FROM pg.orders o
SELECT * FROM big_ord‸ers
WITH t AS (SELECT 1 AS a) SELECT * FROM users, ‸t
SELECT * FROM orders, nowh‸ere
-- Functions and parameters
SELECT up‸per(name) FROM users
SELECT * FROM orders WHERE total > :le‸ast
SELECT * FROM users WHERE id = ? AND name = ‸?
SELECT substr(name, 1, ‸ FROM users
SELECT round(abs(‸total), 2) FROM orders
SELECT round((1 + ‸), 2)
SELECT coalesce(1, 2, 3, ‸)
SELECT abs((SELECT ‸))
