-- name: topSellers
-- The products that sold the most units, in one country or in all.
-- nullable: country
SELECT p.name, count(*) AS orders, sum(o.quantity) AS units
FROM orders o
JOIN products p USING (sku)
WHERE o.country = :country OR :country IS NULL
GROUP BY p.name
ORDER BY units DESC, p.name
LIMIT :count;
