import { serveCompute } from "../../local/compute/server.js";
import { ComputeSimulator } from "../../local/compute/simulator.js";
import { systemClock } from "../../shared/runtime/clock.js";
import { googleEmulator } from "../support/emulators.js";

export const PROJECT = "acme-prod";

export type Backends = Awaited<ReturnType<typeof startBackends>>;

/** The least that a function process needs to handle a cluster event: Firestore's emulator and the simulator. */
export async function startBackends() {
  const simulator = new ComputeSimulator(systemClock);
  simulator.addProject(PROJECT);
  const [firestore, compute] = await Promise.all([googleEmulator("firestore"), serveCompute(simulator)]);
  return {
    simulator,
    env: {
      GOOGLE_CLOUD_PROJECT: PROJECT,
      FIRESTORE_EMULATOR_HOST: firestore.host,
      COMPUTE_EMULATOR_HOST: compute.host,
    },
    rulesOf: (cluster: string) =>
      simulator
        .firewalls(PROJECT)
        .map(({ name }) => name)
        .filter((name) => name.startsWith(`firewall-${cluster}-`)),
    close: () => Promise.all([firestore.close(), compute.close()]),
  };
}

export function creation(name: string) {
  return { name, project: PROJECT, podCidrs: ["172.25.0.0/16"] };
}
