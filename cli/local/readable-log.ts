import { LOG_EVENTS, type LogEvent, type LogFields, type Logger } from "../../shared/runtime/logger.js";
import { note } from "../output.js";

/** What every sweep logs, whether or not anything happened. */
function isRoutine(event: LogEvent, fields: LogFields): boolean {
  return (
    event === "quota-usage" || event === "sweep-coalesced" || (event === "sweep-completed" && !fields.deleted)
  );
}

export function readableLog(verbose: boolean): Logger {
  return (event, fields) => {
    if (!verbose && isRoutine(event, fields)) return;
    const values = Object.entries(fields)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => `${key}=${/^[\w./:-]+$/.test(String(value)) ? value : JSON.stringify(value)}`);
    note(`${new Date().toTimeString().slice(0, 8)} ${LOG_EVENTS[event][1]}: ${values.join(" ")}`);
  };
}
