// The baseline for cold starts: the same job, written the way the clients' quick starts do it.
const { FirewallsClient, GlobalOperationsClient } = require("@google-cloud/compute");
const { Firestore } = require("@google-cloud/firestore");
const { cloudEvent } = require("@google-cloud/functions-framework");
const { PubSub } = require("@google-cloud/pubsub");
const { OAuth2Client } = require("google-auth-library");

const projectId = process.env.GOOGLE_CLOUD_PROJECT;
const [apiEndpoint, port] = process.env.COMPUTE_EMULATOR_HOST.split(":");
const authClient = new OAuth2Client({ credentials: { access_token: "simulator" } });
const simulator = { apiEndpoint, port: Number(port), protocol: "http", projectId, authClient };

const firewalls = new FirewallsClient(simulator);
const operations = new GlobalOperationsClient(simulator);
const firestore = new Firestore({ projectId });
const pubsub = new PubSub({ projectId });

cloudEvent("clusterCreated", async (event) => {
  const { name, project } = JSON.parse(Buffer.from(event.data.message.data, "base64"));
  const record = firestore.collection("clusters").doc(name);
  await record.set({ phase: "provisioning" });
  const targetTags = [`kubernetes-cluster-${name}`];
  const rules = [
    { name: `firewall-${name}-self`, sourceTags: targetTags, allowed: [{ IPProtocol: "tcp" }] },
    { name: `firewall-${name}-icmp`, sourceRanges: ["0.0.0.0/0"], allowed: [{ IPProtocol: "icmp" }] },
  ];
  await Promise.all(
    rules.map(async (rule) => {
      const [started] = await firewalls.insert({ project, firewallResource: { ...rule, targetTags } });
      await operations.wait({ project, operation: started.latestResponse.name });
    }),
  );
  await record.update({ phase: "ready" });
});

cloudEvent("sweepRoutes", () => pubsub.topic("route-sweep").publishMessage({ json: { project: projectId } }));
