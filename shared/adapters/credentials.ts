import { createPrivateKey } from "node:crypto";
import { type AuthClient, GoogleAuth, gaxios, Impersonated, JWT } from "google-auth-library";
import { InputError, messageOf } from "../errors.js";
import { decodeText } from "../input/decode-text.js";
import { parseKey } from "../input/service-account-key.js";
import { ComputeError } from "../ports/compute/errors.js";
import { type Clock, systemClock, withDeadline } from "../runtime/clock.js";
import { lazy } from "../runtime/lazy.js";
import type { CredentialSource, Settings } from "../runtime/settings.js";
import type { RequestHeaders, Transporter } from "./rest.js";

const scopes = ["https://www.googleapis.com/auth/cloud-platform"];
const KEY_REREAD_MS = 5 * 60_000;
const DEADLINE_MS = 30_000;

export interface Credentials {
  /** Fails with a `ComputeError`: `unavailable` when trying again may help, else `bad-credentials`. */
  headersFor(project: string): Promise<RequestHeaders>;
  /** Drops the project's key and token, after Google refused them. */
  forget(project: string): void;
}

interface Identity {
  client: AuthClient;
  /** For a key from Secret Manager. */
  key?: { text: string; readAt: number };
}

export function describeIdentity(source: CredentialSource | undefined): string {
  if (!source) return "own identity";
  return "impersonate" in source ? `impersonating ${source.impersonate}` : `key in ${source.secret}`;
}

async function headersOf(client: AuthClient): Promise<RequestHeaders> {
  return Object.fromEntries(await client.getRequestHeaders());
}

/** Other types of credential file can name a command to run or an address to send tokens to. */
function clientForKey(text: string, transporter: Transporter): AuthClient {
  const { type, client_email: email, private_key: key } = parseKey(text);
  if (type !== "service_account") throw new InputError('the key\'s type is not "service_account"');
  if (typeof email !== "string" || email === "")
    throw new InputError("the service-account key has no client_email");
  try {
    createPrivateKey(String(key));
  } catch {
    throw new InputError("the service-account key has no readable private_key");
  }
  return new JWT({ email, key: String(key), scopes, transporter });
}

/** What is not an HTTP failure is about the credentials themselves: none found, or a bad key. */
function isTransient(error: unknown): boolean {
  if (!(error instanceof gaxios.GaxiosError)) return false;
  const { status } = error;
  return status === undefined || status >= 500 || status === 408 || status === 429;
}

export function projectCredentials(
  settings: Settings,
  transporter: Transporter,
  clock: Clock = systemClock,
): Credentials {
  const own = lazy(
    (): Promise<AuthClient> =>
      new GoogleAuth({ scopes, projectId: settings.project, clientOptions: { transporter } }).getClient(),
  );
  const identities = new Map<string, Identity>();
  const pending = new Map<string, Promise<RequestHeaders>>();

  async function readSecret(name: string): Promise<string> {
    const { data } = await transporter.request<{ payload?: { data?: string } }>({
      url: `https://secretmanager.googleapis.com/v1/${name}:access`,
      headers: await headersOf(await own.get()),
    });
    return decodeText(Buffer.from(data.payload?.data ?? "", "base64"));
  }

  async function keyIdentity(name: string, known: Identity | undefined): Promise<Identity> {
    if (known?.key && clock.now() - known.key.readAt < KEY_REREAD_MS) return known;
    const text = await readSecret(name).catch((error: unknown) => {
      if (known?.key && isTransient(error)) return known.key.text;
      throw error;
    });
    const client = known?.key?.text === text ? known.client : clientForKey(text, transporter);
    return { client, key: { text, readAt: clock.now() } };
  }

  async function identityOf(project: string): Promise<Identity> {
    const source = settings.credentials.get(project);
    const known = identities.get(project);
    if (!source) return { client: await own.get() };
    if ("secret" in source) return keyIdentity(source.secret, known);
    const target = { targetPrincipal: source.impersonate, targetScopes: scopes };
    return known ?? { client: new Impersonated({ sourceClient: await own.get(), ...target }) };
  }

  async function authorize(project: string): Promise<RequestHeaders> {
    const hadKey = identities.get(project)?.key !== undefined;
    try {
      const identity = await identityOf(project);
      identities.set(project, identity);
      return await headersOf(identity.client);
    } catch (error) {
      const source = describeIdentity(settings.credentials.get(project));
      // Only the error's text is kept: its other fields hold a token or a signed assertion.
      const message = `Credentials for ${project} (${source}): ${messageOf(error)}`;
      if (isTransient(error)) throw new ComputeError("unavailable", message);
      identities.delete(project);
      // The key we remembered may have been revoked by a rotation, with its successor already stored.
      if (hadKey) return authorize(project);
      throw new ComputeError("bad-credentials", message);
    }
  }

  /** The auth library would wait for the metadata server for ever, and make every later call wait too. */
  function authorizeInTime(project: string): Promise<RequestHeaders> {
    return withDeadline(clock, DEADLINE_MS, authorize(project), () => {
      identities.delete(project);
      void own.take();
      // Other projects' impersonation rests on the same client, and so would wait on the same request.
      for (const [other, { key }] of identities) if (!key) identities.delete(other);
      return new ComputeError(
        "unavailable",
        `Credentials for ${project}: no answer within ${DEADLINE_MS / 1000} s`,
      );
    });
  }

  return {
    headersFor(project) {
      // A hundred concurrent calls must not ask for a hundred tokens.
      const headers = pending.get(project) ?? authorizeInTime(project).finally(() => pending.delete(project));
      pending.set(project, headers);
      return headers;
    },
    forget(project) {
      identities.delete(project);
      if (!settings.credentials.has(project)) void own.take();
    },
  };
}
