import { expect, it } from "vitest";
import { routeOwnership } from "../../shared/footprints/route-ownership.js";
import { PROJECT } from "../support/world.js";
import { createScene, ended } from "./scene.js";

it.each([
  ["its VM went in time, and its warning came later", { goneSince: 1, deadSince: 9 }, 1],
  ["it died in time, and a slow worker found its VM missing later", { goneSince: 9, deadSince: 1 }, 1],
  ["its VM went after the cluster's last", { goneSince: 8, deadSince: 9 }, 0],
])("a teardown and a route that may be a neighbour's: %s", async (_, entry, awaited) => {
  const scene = createScene();
  scene.cloud.addNodeRoute({ project: PROJECT, name: "w1", network: "vpc-a", destRange: "172.25.1.0/24" });
  const prints = await scene.look([await ended()], () => entry);
  const { routes } = routeOwnership(prints, [PROJECT]).awaited(prints.fleet.members[0], 5);
  expect(routes).toHaveLength(awaited);
});
