// For the type checker only. scripts/lint derives "openapi" from schema/openapi.json.
import type { components, paths } from "openapi";

type Schemas = components["schemas"];

/** What a GET of the path answers. */
export type Reply<Path extends keyof paths> = paths[Path] extends {
  get: { responses: { 200: { content: { "application/json": infer Content } } } };
}
  ? Content
  : never;

export type CiHistory = Schemas["CiHistory"];
export type CiRate = Schemas["CiRate"];
export type Cluster = Schemas["Cluster"];
export type ClusterSummary = Schemas["ClusterSummary"];
export type ClusterEvent = Schemas["Event"];
export type Failure = Schemas["Failure"];
export type Hunt = Schemas["Hunt"];
export type HuntSummary = Schemas["HuntSummary"];
export type Observation = Schemas["Observation"];
export type Quarantine = Schemas["Quarantine"];
export type RerunRate = Schemas["RerunRate"];
export type Rate = Pick<CiRate, "hits" | "passes" | "rate" | "interval">;
export type Matches = paths["/api/v1/search"]["post"]["responses"][200]["content"]["application/json"];

export interface Visit {
  /** The last segment of a path that has one. */
  id: string;
  query: URLSearchParams;
  project: string | null;
  admin: boolean;
}

export interface View {
  title: string;
  content: import("./static/dom.js").Child[];
  /** How soon it should be drawn again. */
  refreshMs?: number;
}

declare global {
  const Chart: typeof import("chart.js").Chart;
}
