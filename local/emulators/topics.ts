import { sendLocally } from "../loopback/client.js";

/** The topic and its subscription, as the Terraform module names them. */
export const DEAD_LETTER = "clusterwake-dead-letter";
export const MAX_DELIVERY_ATTEMPTS = 5;

async function create(host: string, path: string, body: object): Promise<void> {
  const { status, text } = await sendLocally("PUT", `http://${host}/v1/${encodeURI(path)}`, body);
  if (status !== 200) throw new Error(`The Pub/Sub emulator refused to create ${path}: ${text}`);
}

/**
 * Creates the dead-letter topic and the topics given on the Pub/Sub emulator, each with a subscription of
 * its own name. That pushes to the topic's URL, or is for pulling when the topic has none.
 */
export async function createTopics(
  host: string,
  project: string,
  pushUrls: Record<string, string | undefined>,
): Promise<void> {
  const path = (kind: string, name: string): string => `projects/${project}/${kind}/${name}`;
  for (const [name, pushEndpoint] of Object.entries({ [DEAD_LETTER]: undefined, ...pushUrls })) {
    await create(host, path("topics", name), {});
    await create(host, path("subscriptions", name), {
      topic: path("topics", name),
      ...(pushEndpoint !== undefined && {
        pushConfig: { pushEndpoint },
        ackDeadlineSeconds: 600,
        deadLetterPolicy: {
          deadLetterTopic: path("topics", DEAD_LETTER),
          maxDeliveryAttempts: MAX_DELIVERY_ATTEMPTS,
        },
      }),
    });
  }
}
