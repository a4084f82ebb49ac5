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
  ColumnsChangedError,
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
export type { QueryDefinition, TypedQuery, TypedQueryOptions } from "./typed-query.js";
export { typedQuery } from "./typed-query.js";
