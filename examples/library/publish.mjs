// Registers a cluster, then says that it is finished. Set GOOGLE_CLOUD_PROJECT to the project of the topics.
import { createPublisher } from "clusterwake";

const cluster = { name: "shop", project: "acme-prod", uid: "5f0c2d1e" };
const publisher = createPublisher();
try {
  await publisher.clusterCreated({ ...cluster, network: "vpc-a", podCidrs: ["172.25.0.0/16"] });
  await publisher.clusterDeleted(cluster);
} finally {
  await publisher.close();
}
