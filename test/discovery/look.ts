import { fleetOf } from "../../shared/clusters/fleet.js";
import { footprintsOf } from "../../shared/footprints/footprints.js";
import { createCaller } from "../../shared/ports/compute/caller.js";
import { observe } from "../../shared/snapshot/snapshot.js";
import { PROJECT, type World } from "../support/world.js";

export const DAY = 86_400_000;
type Options = Parameters<World["cloud"]["addCluster"]>[0];

/** A cluster made two days ago, with an external and an internal Service. */
export function build(world: World, manager: Options["manager"], name: string, more: Partial<Options> = {}) {
  return world.cloud.earlier(2 * DAY, () => {
    const cluster = world.cloud.addCluster({ manager, name, project: PROJECT, ...more });
    cluster.addService({ name: "app/web" });
    cluster.addService({ name: "app/db", flavour: "internal" });
    return cluster;
  });
}

/** The clusters that a host project shows, by name. `registered` are the records to take into account. */
export async function look(world: World, { host = PROJECT, registered = [] as string[] } = {}) {
  const reader = { compute: createCaller(world.services), clock: world.clock };
  const snapshot = await world.clock.run(observe(reader, host, { projects: [], everywhere: true }));
  const records = await Promise.all(registered.map((name) => world.cluster(name)));
  const prints = footprintsOf(snapshot, fleetOf(records));
  const clusters = prints.clusters
    .map((cluster) => ({
      ...cluster,
      paths: [
        ...cluster.holdings.flatMap(({ items }) => items.map(({ path }) => path)),
        ...cluster.routes.map(({ name }) => `projects/${host}/global/routes/${name}`),
        ...cluster.vms.map(({ path }) => path),
      ].sort(),
    }))
    .sort((one, other) => (`${one.name} ${one.state}` < `${other.name} ${other.state}` ? -1 : 1));
  return {
    prints,
    clusters,
    rows: clusters.map(({ name, manager, state }) => `${name} ${manager} ${state}`),
  };
}
