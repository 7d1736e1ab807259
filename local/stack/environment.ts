import { type Environment, SETTING_NAMES } from "../../shared/runtime/settings.js";

/** The `CLUSTERWAKE_*` settings that are set, but never credentials: nothing local has a use for them. */
export function givenSettings(environment: Environment): Environment {
  const names = SETTING_NAMES.filter(
    (name) =>
      name.startsWith("CLUSTERWAKE_") && name !== "CLUSTERWAKE_CREDENTIALS" && environment[name]?.trim(),
  );
  return Object.fromEntries(names.map((name) => [name, environment[name]]));
}
