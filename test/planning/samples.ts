export const PROJECT = "acme-dev";
export const ROOT = `https://www.googleapis.com/compute/v1/projects/${PROJECT}/`;
export const MISSING = "NEXT_HOP_INSTANCE_NOT_FOUND";

/** A node route as gcloud prints it. Its VM is `node-<serial>`, and its name ends in the serial. */
export function nodeRoute(
  serial: number,
  { warning = "", prefix = "kubernetes", network = "vpc-a", destRange = `172.25.${serial % 256}.0/24` } = {},
) {
  const name = `${prefix}-7c9e6679-7425-40de-944b-${String(serial).padStart(12, "0")}`;
  const instance = `${ROOT}zones/europe-west1-b/instances/node-${serial}`;
  const data = [{ key: "instance", value: instance }];
  return {
    creationTimestamp: "2026-01-05T02:00:00.123-08:00",
    description: "k8s-node-route",
    destRange,
    id: String(14_000_000_000_000_000_000n + BigInt(serial)),
    kind: "compute#route",
    name,
    network: `${ROOT}global/networks/${network}`,
    nextHopInstance: instance,
    priority: 1000,
    selfLink: `${ROOT}global/routes/${name}`,
    ...(warning && {
      warnings: [{ code: warning, data, message: `Next hop instance '${instance}' does not exist.` }],
    }),
  };
}

export function deadRoute(serial: number, options: Parameters<typeof nodeRoute>[1] = {}) {
  return nodeRoute(serial, { warning: MISSING, ...options });
}

/** An environment in which a Node process fails if it loads a Google client. */
export const NO_GOOGLE_CLIENT = {
  NODE_OPTIONS: `--import=${new URL("no-google-client.mjs", import.meta.url)}`,
};
