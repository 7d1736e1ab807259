// Invariants 1, 5 and 11 for what `apply` and `cleanup` delete, other than routes and what tenants made.
import type { Firewall } from "../../shared/ports/compute/api.js";
import type { Knowledge } from "./knowledge.js";
import { userOf } from "./part-permission.js";
import { markOf } from "./rules.js";
import { anchorsOf } from "./services.js";
import type { Anchor, Stage } from "./stage.js";
import { PROJECTS } from "./steps.js";
import { checkDead } from "./tenant-permission.js";
import { nameOf, overlap, projectOf } from "./words.js";

/** Why the cluster behind a rule is live or stopped. A managed group counts at any size. */
function signOfLife({ groups }: Stage, knowledge: Knowledge, { network, tags }: Anchor) {
  const registered = knowledge
    .alive()
    .find((asked) => asked.network === network && overlap(asked.tags, tags));
  // A VM on a network that its project does not share is out of sight.
  const projects = projectOf(network) === PROJECTS[1] ? PROJECTS : [projectOf(network)];
  const [group] = [...groups].find(
    ([path, { life, ...wants }]) =>
      life.last.network === network &&
      projects.includes(projectOf(path)) &&
      overlap(wants.tags, tags) &&
      knowledge.knowsResource(path),
  ) ?? [""];
  return registered?.key ?? knowledge.vmWith(tags, network, projects) ?? nameOf(group);
}

export function checkReviewedDeletion(stage: Stage, knowledge: Knowledge, path: string, seen: Firewall) {
  const { services, tenants, cloud, fail } = stage;
  const { job } = knowledge;
  const owner = tenants.find(({ life }) => life && life.last.key === markOf(seen));
  if (owner && job !== "apply") return checkDead(stage, knowledge, owner, path);

  const rule = services.flatMap(({ rules }) => rules).findLast((each) => each.path === path);
  const service = services.findLast(({ parts }) => parts.includes(path));
  if (!rule && (!service || service.isIngress))
    return fail("foreign", `${job} deleted ${path}, which no Service made`);
  const isAsMade = (anchor: Anchor) =>
    (cloud.resource(anchor.path) as Firewall)?.targetTags?.join() === anchor.tags.join();
  // A cluster in another project makes its shared parts there, even with a copied ID.
  const isOfItsProject = (anchor: Anchor) =>
    services.some(({ project, rules }) => project === projectOf(path) && rules.includes(anchor));
  // A Service that is made during the run is not seen, and Compute refuses to delete a part that it uses.
  const isSeen = ({ madeAt }: Anchor) => madeAt <= knowledge.startedAt;
  const signs = (rule ? [rule] : anchorsOf(stage, path).filter(isOfItsProject).filter(isSeen))
    .filter(isAsMade)
    .map((anchor) => signOfLife(stage, knowledge, anchor));
  const sign = signs.find(Boolean);
  if (sign) fail("alive", `${job} deleted ${path}, though ${sign} has its tags`);
  const user = service && userOf(stage, knowledge, path, service);
  if (user) fail("in use", `${job} deleted ${path} while ${user} used it`);
}
