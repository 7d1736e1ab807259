import { storedAuditTrail } from "../../shared/engine/audit.js";
import { type CleanupRequest, cleanUp } from "../../shared/operator/cleanup/cleanup.js";
import { createWorld, PROJECT } from "../support/world.js";

export const DAY_MS = 86_400_000;

/** A world with a registry, in which `cleanup` runs in process. */
export function createSite(env = {}, behaviour = {}) {
  const world = createWorld(env, behaviour);
  const { cloud, clock } = world;
  void world.store.put("sweeps", PROJECT, { formatVersion: 1 });

  /** `meanwhile` runs while the operator is being asked. */
  function start(
    names: CleanupRequest["names"],
    { meanwhile = (_) => {}, services = world.services, signal = undefined, ...request } = {},
  ) {
    return cleanUp(
      { services, restricted: true },
      { projects: [PROJECT], withoutFirestore: false, names, ...request },
      async (planned) => {
        await meanwhile(planned);
        return { registered: true, audit: storedAuditTrail(services), by: "test", signal };
      },
    );
  }

  return {
    ...world,
    deliver: world.start,
    start,
    cleanup: (names: CleanupRequest["names"], options = {}) => clock.run(start(names, options)),
    /** With a Service of each of the flavours. It is made, and meets its `fate`, some time ago. */
    addCluster(
      manager,
      name,
      { ageMs = 10 * DAY_MS, flavours = ["external"], fate = (cluster) => cluster.die(), ...options } = {},
    ) {
      return cloud.earlier(ageMs, () => {
        const cluster = cloud.addCluster({ manager, name, project: PROJECT, ...options });
        for (const flavour of flavours) cluster.addService({ name: `app/${flavour}`, flavour });
        fate(cluster);
        return cluster;
      });
    },
    remaining: (paths: string[]) => paths.filter((path) => cloud.resource(path)),
  };
}

export const kindsIn = (paths: string[]) => [...new Set(paths.map((path) => path.split("/").at(-2)))].sort();
