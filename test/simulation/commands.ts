// `clusterwake apply` and `clusterwake cleanup`, as the commands run them.
import { storedAuditTrail } from "../../shared/engine/audit.js";
import { cleanUp } from "../../shared/operator/cleanup/cleanup.js";
import { deleteReviewed } from "../../shared/operator/planning/apply.js";
import { recheck } from "../../shared/operator/planning/recheck.js";
import type { Services } from "../../shared/ports/services.js";
import { isoTime, sleep } from "../../shared/runtime/clock.js";
import type { StepOf } from "./history.js";
import type { Job } from "./knowledge.js";
import type { Stage } from "./stage.js";
import { type Mishap, PROJECTS } from "./steps.js";
import { pathOf, picked } from "./words.js";

type Run = (job: Job, mishaps: Mishap[], work: (services: Services) => Promise<void>) => Promise<unknown>;

const approval = (services: Services) => ({
  registered: true,
  audit: storedAuditTrail(services),
  by: "an operator",
});

/** A command may refuse to go on, but not through a fault in its own code. */
function acceptRefusal(error: unknown) {
  if ([TypeError, RangeError, ReferenceError].some((fault) => error instanceof fault)) throw error;
}

export function commandSteps({ cloud, clock, tenants }: Stage, run: Run) {
  return {
    /** The plan is as bad as can be: it marks everything there is, and is out of date by the time it is applied. */
    async apply({ reviewMs, mishaps }: StepOf<"apply">) {
      const targets = PROJECTS.flatMap((project) =>
        cloud.routes(project).map(({ name, id }) => ({ project, name, id })),
      );
      const resources = PROJECTS.flatMap((project) => cloud.resources(project))
        .filter(({ kind }) => !/#(route|instance|network|subnetwork)$/.test(kind))
        .map(({ selfLink, id }) => ({ resource: pathOf(selfLink), id }));
      await sleep(clock, reviewMs);
      await run("apply", mishaps, async (services) => {
        const reach = { services, restricted: true };
        const plan = { targets, resources, createdAt: isoTime(services.clock.now()) };
        await deleteReviewed(reach, await recheck(reach, plan, true), approval(services));
      });
    },

    async cleanup({ pick, how, projects, disks, reviewMs, mishaps }: StepOf<"cleanup">) {
      const assumeDead = how === "--assume-dead";
      const names =
        how === "--all-dead" ? ("all-dead" as const) : [picked(tenants, pick)?.cluster.name ?? "nobody"];
      const request = { projects, disks, withoutFirestore: false, names, assumeDead };
      await run(assumeDead ? "cleanup --assume-dead" : "cleanup", mishaps, async (services) => {
        const review = () => sleep(services.clock, reviewMs).then(() => approval(services));
        await cleanUp({ services, restricted: true }, request, review).catch(acceptRefusal);
      });
    },
  };
}
