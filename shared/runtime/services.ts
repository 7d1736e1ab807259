import type { ComputeApi } from "../compute/api.js";
import type { Publisher } from "../messaging/publisher.js";
import type { DocumentStore } from "../store/document-store.js";
import type { Clock } from "./clock.js";
import type { Logger } from "./logger.js";
import type { Settings } from "./settings.js";

/** Everything outside the process. One set lives as long as the process does. */
export interface Services {
  settings: Settings;
  store: DocumentStore;
  publisher: Publisher;
  compute: ComputeApi;
  clock: Clock;
  log: Logger;
}
