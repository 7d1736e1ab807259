import pLimit from "p-limit";
import { describeIdentity, projectCredentials } from "../../adapters/credentials.js";
import { whyOffLimits } from "../../adapters/emulators.js";
import { type Iam, iamAs } from "../../adapters/iam.js";
import { newTransporter, type RequestHeaders } from "../../adapters/rest.js";
import { messageOf } from "../../errors.js";
import { firewalls } from "../../kinds/firewalls.js";
import { routes } from "../../kinds/routes.js";
import { asComputeError, type FailureReason } from "../../ports/compute/errors.js";
import type { Services } from "../../ports/services.js";
import type { CredentialSource, Settings } from "../../runtime/settings.js";
import { type Check, enableApi, failed, LOG_IN, passed, skipped } from "./check.js";
import {
  checkHolder,
  checkLoadBalancers,
  EVERY_PERMISSION,
  grantRole,
  type Holder,
  updateRole,
} from "./permissions.js";

const PROJECTS_AT_ONCE = 10;
const TRY_AGAIN = "Check the connection, and try again.";

function credentialsFix(source: CredentialSource | undefined, message: string): string {
  if (!source || /default credentials/.test(message)) return LOG_IN;
  return "impersonate" in source
    ? `Grant this identity roles/iam.serviceAccountTokenCreator on ${source.impersonate}, and enable iamcredentials.googleapis.com.`
    : "Store a current service-account key's JSON file in that secret, and grant this identity roles/secretmanager.secretAccessor on it.";
}

async function checkCompute({ settings, compute }: Services, project: string): Promise<Check> {
  const check = `${project}: Compute`;
  try {
    await Promise.all(
      [routes, firewalls].map((collection) => compute.list({ collection, project, scope: "global" })),
    );
    return passed(check, "routes and firewall rules can be listed");
  } catch (thrown) {
    const { reason, message } = asComputeError(thrown);
    const fixes: Partial<Record<FailureReason, string>> = {
      "api-disabled": enableApi("compute", project),
      "permission-denied": grantRole(project),
      "project-not-found": "Correct the project's ID in CLUSTERWAKE_PROJECTS.",
      unauthenticated: credentialsFix(settings.credentials.get(project), message),
      unavailable: settings.emulators.compute
        ? "Start the simulator, or correct COMPUTE_EMULATOR_HOST."
        : TRY_AGAIN,
    };
    return failed(check, message, fixes[reason] ?? TRY_AGAIN);
  }
}

/**
 * A project with credentials of its own is called as the same account by us and by the functions. In any other,
 * the caller's permissions say nothing of theirs, so their role is read too.
 */
async function checkPermissions(
  settings: Settings,
  project: string,
  iam: Iam,
  role: string,
): Promise<Check[]> {
  const checks: Check[] = [];
  let nearest: Holder | undefined;
  async function examine(
    name: string,
    asking: () => Promise<string[]>,
    who: string,
    fix: string,
  ): Promise<void> {
    const check = `${project}: ${name}`;
    try {
      nearest = { who, fix, granted: await asking() };
      checks.push(checkHolder(check, settings, project, nearest));
    } catch (error) {
      checks.push(skipped(check, `${who} could not be looked up: ${messageOf(error)}`));
    }
  }
  await examine(
    "permissions",
    () => iam.granted(project, EVERY_PERMISSION),
    "this identity",
    grantRole(project),
  );
  if (!settings.credentials.has(project))
    await examine(
      "role",
      () => iam.permissionsOfRole(project, role),
      `the role ${role}`,
      updateRole(project),
    );
  const loadBalancers = nearest
    ? checkLoadBalancers(settings, project, nearest)
    : skipped(`${project}: load balancers`, "no permissions are known");
  return [...checks, loadBalancers];
}

async function checkSimulated(services: Services, project: string): Promise<Check[]> {
  const refusal = whyOffLimits(services.settings, "compute");
  return [
    skipped(`${project}: credentials`, "emulators are sent no credentials"),
    refusal ? skipped(`${project}: Compute`, refusal) : await checkCompute(services, project),
    skipped(`${project}: permissions`, "emulators have no permissions"),
  ];
}

async function checkReal(services: Services, project: string, role: string): Promise<Check[]> {
  const { settings } = services;
  const check = `${project}: credentials`;
  const source = settings.credentials.get(project);
  const transporter = newTransporter();
  let headers: RequestHeaders;
  try {
    headers = await projectCredentials(settings, transporter).headersFor(project);
  } catch (thrown) {
    const { reason, message } = asComputeError(thrown);
    return [
      failed(check, message, reason === "unavailable" ? TRY_AGAIN : credentialsFix(source, message)),
      ...["Compute", "permissions"].map((name) =>
        skipped(`${project}: ${name}`, "there are no credentials to try"),
      ),
    ];
  }
  const [compute, permissions] = await Promise.all([
    checkCompute(services, project),
    checkPermissions(settings, project, iamAs(transporter, headers), role),
  ]);
  return [passed(check, describeIdentity(source)), compute, ...permissions];
}

export async function checkProjects(services: Services, role: string): Promise<Check[]> {
  const { projects, emulators } = services.settings;
  const check = Object.values(emulators).some(Boolean) ? checkSimulated : checkReal;
  return (await pLimit(PROJECTS_AT_ONCE).map(projects, (project) => check(services, project, role))).flat();
}
