// Calls the query in sales.sql, on a sidecar over ../shop. After a change to the SQL, run here:
//   npx isoql typegen --ddl schema.sql sales.sql

import { Client } from "isoql";
import { topSellers } from "./queries.generated.js";

const { ISOQL_URL: url = "http://127.0.0.1:7733", ISOQL_TOKEN: token = "" } = process.env;
const client = new Client({ url, token });

for (const { name, orders, units } of await topSellers(client, { country: null, count: 2 })) {
  console.log(`${name}: ${units} units in ${orders} orders`);
}
