-- The files of ../shop, as a sidecar reads them.
CREATE TABLE orders (id bigint, ordered_on date, country text, sku text, quantity bigint);
CREATE TABLE products (sku text, name text, category text, price double);
