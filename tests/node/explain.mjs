// Explains each query offline.
import { json } from "node:stream/consumers";
import { Planner } from "isoql";

const { catalog, queries } = await json(process.stdin);
const planner = await Planner.load(catalog);
console.log(JSON.stringify(queries.map((sql) => planner.explain(sql))));
