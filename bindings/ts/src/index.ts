export type {
  ClientOptions,
  DownloadOptions,
  PreviewOptions,
  QueryOptions,
  RequestOptions,
} from "./client.js";
export { Client } from "./client.js";
export type { DownloadFormat } from "./download.js";
export {
  ConnectionError,
  IncompleteResultError,
  IsoqlError,
  PlannerError,
  SidecarError,
} from "./errors.js";
export type * from "./generated.js";
export type { Params, ParamValue } from "./params.js";
export type { ExplainOptions, LoadOptions, WasmSource } from "./planner.js";
export { Planner } from "./planner.js";
export type { Row } from "./result-json.js";
export type { RowStream } from "./row-stream.js";
