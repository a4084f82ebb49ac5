import type { Catalog, Collation, Column, ForeignKey, Table } from "../../src/index.js";

const ICU: Collation = { name: "en-US", class: "deterministic" };
const FOLDING: Collation = { name: "utf8mb4_0900_ai_ci", class: "folding" };

function column(name: string, type: string, native = "", more: Partial<Column> = {}): Column {
  return { name, type, native, nullable: native === "", indexed: false, ...more };
}

const id = (name: string): Column => column(name, "int64", "bigint", { indexed: true });

function table(path: string[], columns: Column[], foreign_keys: ForeignKey[] = []): Table {
  const keys = columns[0]?.indexed ? [[columns[0].name]] : [];
  return { path, object: path.slice(1), columns, view: false, keys, foreign_keys };
}

const orders = table(
  ["shop", "public", "orders"],
  [
    id("id"),
    id("customer_id"),
    id("product_id"),
    column("placed_on", "date", "date", { indexed: true }),
    column("status", "text", "text", { collation: ICU }),
    column("quantity", "int32", "integer"),
    column("total", "decimal(12,2)", "numeric(12,2)"),
  ],
  [{ columns: ["product_id"], table: ["shop", "public", "products"], references: ["id"] }],
);

const products = table(
  ["shop", "public", "products"],
  [
    id("id"),
    column("name", "text", "text", { collation: ICU }),
    column("category", "text", "text", { collation: ICU }),
    column("price", "decimal(8,2)", "numeric(8,2)"),
  ],
);

const customers = table(
  ["crm", "customers"],
  [
    id("id"),
    column("name", "text", "varchar(80)", { collation: FOLDING }),
    column("email", "text", "varchar(255)", { collation: FOLDING, nullable: true }),
    column("country", "text", "varchar(2)", { collation: FOLDING, indexed: true }),
    column("joined_on", "date", "date"),
  ],
);

const visits = table(
  ["visits"],
  [
    column("customer_id", "int64"),
    column("seen_at", "timestamptz"),
    column("page", "text"),
    column("device", "struct<os: text, mobile: boolean>"),
  ],
);

export const SAMPLE_CATALOG: Catalog = {
  version: 1,
  views: [],
  sources: [
    { name: "shop", kind: "postgres", tables: [orders, products] },
    { name: "crm", kind: "mysql", tables: [customers] },
    { name: "visits", kind: "file", tables: [visits] },
  ],
};

export const SAMPLE_QUERY = `-- Each clause is tinted by where it will run.
-- Point at one to see why.
SELECT c.country, sum(o.total) AS revenue
FROM orders AS o
JOIN customers AS c ON c.id = o.customer_id
WHERE o.placed_on >= :since
  AND c.country IN ('DE', 'JP', 'BR')
  AND c.email NOT ILIKE '%@example.com'
  AND c.id IN (
    SELECT customer_id FROM visits WHERE page = '/sale'
  )
GROUP BY c.country
ORDER BY revenue DESC
`;
