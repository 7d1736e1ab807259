// The package's public API. Everything here must keep working for ever, and none of it may load a Google client.
export type { Route } from "./compute/api.js";
export { InputError } from "./errors.js";
export type { ClusterCreatedEvent, ClusterDeletedEvent, Mode, RouteSweepEvent } from "./events/schema.js";
export { validateClusterCreated, validateClusterDeleted, validateRouteSweep } from "./events/validate.js";
export { createPublisher, type EventPublisher, type PublisherOptions } from "./messaging/event-publisher.js";
export type { Plan, PlannedRoute } from "./planning/plan.js";
export { type PlanOptions, planRoutes } from "./planning/plan-routes.js";
export type { Verdict } from "./routes/verdict.js";
