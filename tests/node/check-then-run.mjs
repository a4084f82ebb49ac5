// Checks a draft and a query offline, then runs the plan that it was shown.
import { json } from "node:stream/consumers";
import { Client, Planner } from "isoql";

const { url, token, draft, sql, params } = await json(process.stdin);
const client = new Client({ url, token });
const planner = await Planner.load(await client.catalog());
const validation = planner.validate(draft);
const explanation = planner.explain(sql);
const result = await client.query(sql, { params, fingerprint: explanation.fingerprint });
console.log(JSON.stringify({ validation, explanation, result }));
