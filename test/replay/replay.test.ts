import { afterAll, beforeAll, describe, expect, it } from "vitest";
import type { Emulator } from "../../local/emulators/launch.js";
import { clusterwake } from "../support/cli.js";
import { createTopics, DEAD_LETTER, emulatorsMissing, googleEmulator } from "../support/emulators.js";

const shop = { name: "shop", project: "acme", podCidrs: ["10.0.0.0/16"] };

/** With the attributes that Pub/Sub adds when it forwards a message. */
function letter(event: unknown, source?: string, published: string | null = "2026-01-05T10:00:00.123+00:00") {
  const attributes = {
    CloudPubSubDeadLetterSourceSubscription: source,
    CloudPubSubDeadLetterSourceTopicPublishTime: published ?? undefined,
  };
  return { data: btoa(typeof event === "string" ? event : JSON.stringify(event)), attributes };
}

describe.skipIf(emulatorsMissing("clusterwake replay"))("clusterwake replay", () => {
  let emulator: Emulator;
  let projects = 0;

  beforeAll(async () => {
    emulator = await googleEmulator("pubsub");
  });
  afterAll(() => emulator?.close());

  async function withDeadLetters(
    messages: object[],
    topics = ["cluster-created", "cluster-deleted", "route-sweep"],
  ) {
    const project = `ops-${++projects}`;
    const post = async (path: string, body: object, method = "POST") => {
      const url = `http://${emulator.host}/v1/projects/${project}/${path}`;
      const headers = { "content-type": "application/json" };
      return (await fetch(url, { method, headers, body: JSON.stringify(body) })).json();
    };
    await createTopics(emulator.host, project, Object.fromEntries(topics.map((topic) => [topic, undefined])));
    if (messages.length > 0) await post(`topics/${DEAD_LETTER}:publish`, { messages });
    const env = { GOOGLE_CLOUD_PROJECT: project, PUBSUB_EMULATOR_HOST: emulator.host };
    return {
      project,
      post,
      replay: (...flags: string[]) => clusterwake(["replay", ...flags], { env }),
      async waitingIn(subscription: string): Promise<string[]> {
        const found: string[] = [];
        for (;;) {
          const request = { maxMessages: 100, returnImmediately: true };
          const { receivedMessages } = await post(`subscriptions/${subscription}:pull`, request);
          if (!receivedMessages) return found;
          for (const { message } of receivedMessages) found.push(atob(message.data));
        }
      },
    };
  }

  it("returns each message to its topic, dated as it first was", async () => {
    const dated = { name: "shop", project: "acme", time: "2026-01-01T00:00:00+02:00" };
    const { replay, waitingIn } = await withDeadLetters([
      letter(shop, "cluster-created-push"),
      letter(dated, "cluster-deleted-push"),
      letter({ project: "acme" }, "route-sweep-push"),
    ]);
    expect(await replay()).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("Replayed 3 messages."),
    });
    expect(await waitingIn("cluster-created")).toEqual([
      JSON.stringify({ ...shop, time: "2026-01-05T10:00:00.123Z" }),
    ]);
    expect(await waitingIn("cluster-deleted")).toEqual([JSON.stringify(dated)]);
    expect(await waitingIn("route-sweep")).toEqual(['{"project":"acme"}']);
    expect(await waitingIn(DEAD_LETTER)).toEqual([]);
  });

  it("replays what Pub/Sub itself dead-lettered", async () => {
    const { project, post, replay, waitingIn } = await withDeadLetters([]);
    const topic = (name: string) => `projects/${project}/topics/${name}`;
    const deadLetterPolicy = { deadLetterTopic: topic(DEAD_LETTER), maxDeliveryAttempts: 5 };
    await post(
      "subscriptions/cluster-created-push",
      { topic: topic("cluster-created"), deadLetterPolicy },
      "PUT",
    );
    await post("subscriptions/watcher", { topic: topic(DEAD_LETTER) }, "PUT");
    await post("topics/cluster-created:publish", { messages: [{ data: btoa(JSON.stringify(shop)) }] });
    expect(await waitingIn("cluster-created")).toHaveLength(1);

    let published = "";
    while ((await waitingIn("watcher")).length === 0) {
      const request = { maxMessages: 1, returnImmediately: true };
      const { receivedMessages = [] } = await post("subscriptions/cluster-created-push:pull", request);
      for (const { ackId, message } of receivedMessages) {
        published = message.publishTime;
        await post("subscriptions/cluster-created-push:modifyAckDeadline", {
          ackIds: [ackId],
          ackDeadlineSeconds: 0,
        });
      }
    }

    expect((await replay()).status).toBe(0);
    expect(await waitingIn("cluster-created")).toContain(
      JSON.stringify({ ...shop, time: new Date(published) }),
    );
  });

  it("lists every message in a dry run, and leaves them all", async () => {
    const letters = Array.from({ length: 250 }, (_, index) =>
      letter({ ...shop, name: `c${index}` }, "cluster-created-push"),
    );
    const { replay, waitingIn } = await withDeadLetters(letters);
    const { status, stdout } = await replay("--dry-run", "--json");
    expect(status).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject(
      letters.map(() => ({ outcome: "would-replay", topic: "cluster-created" })),
    );
    expect(await waitingIn("cluster-created")).toEqual([]);
    expect(await waitingIn(DEAD_LETTER)).toHaveLength(250);
  });

  it("keeps what it cannot replay safely, says why, and replays the rest", async () => {
    const kept = {
      "topic is unknown": letter(shop),
      "none of the configured topics": letter(shop, "billing-push"),
      "not a JSON object": letter("{oops", "cluster-created-push"),
      "first published is unknown": letter(shop, "cluster-created-push", null),
      "more than five minutes": letter({ ...shop, time: "2026-01-05T10:06:00Z" }, "cluster-created-push"),
      "Topic not found": letter(shop, "cluster-deleted-push"),
    };
    const letters = [...Object.values(kept), letter(shop, "cluster-created-push")];
    const { replay, waitingIn } = await withDeadLetters(letters, ["cluster-created"]);
    const { status, stdout } = await replay();
    expect(status).toBe(1);
    for (const reason of Object.keys(kept)) expect(stdout).toMatch(new RegExp(`kept .*${reason}`));
    expect(await waitingIn("cluster-created")).toHaveLength(1);
    expect(await waitingIn(DEAD_LETTER)).toHaveLength(6);
  });

  it("names the flag when the subscription is missing or malformed", async () => {
    const { replay } = await withDeadLetters([]);
    const naming = { stdout: "", stderr: expect.stringContaining("--subscription") };
    expect(await replay("--subscription", "missing")).toMatchObject({ status: 1, ...naming });
    expect(await replay("--subscription", "a/b")).toMatchObject({ status: 2, ...naming });
  });
});
