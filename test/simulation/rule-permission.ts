// Invariants 1, 2 and 9 for firewall rules.
import type { Firewall, Write } from "../../shared/ports/compute/api.js";
import type { Knowledge } from "./knowledge.js";
import type { Asked } from "./model.js";
import { isAsWanted, isWithin, kindOf, markOf, principalOf } from "./rules.js";
import { isShared } from "./services.js";
import type { Stage } from "./stage.js";
import { HIDDEN_PROJECT } from "./steps.js";
import { ownersOf, sharerObjection, type Targets, vmInTheWay } from "./tag-permission.js";
import { isSameSet, pathOf, projectOf } from "./words.js";

/** A rule that was made after the cluster was deleted may be an unregistered successor's. */
function successorObjection({ history }: Stage, knowledge: Knowledge, actor: string, targets: Targets) {
  const isOwner = knowledge.stored(
    ({ firstCleanedAt = "" }, { predecessors }) =>
      predecessors.length === 0 && Date.parse(firstCleanedAt) < targets.madeAt - history.skewMs,
  );
  const vm = isOwner.includes(actor) && knowledge.vmWith(targets.tags, targets.network);
  return vm && `which came after the teardown, and whose tags are on ${vm}`;
}

function unmarkedDeletionObjection(stage: Stage, knowledge: Knowledge, actor: string, rule: Firewall) {
  const { targetTags: tags = [], creationTimestamp = "", name = "" } = rule;
  const targets = { network: pathOf(rule.network), tags, madeAt: Date.parse(creationTimestamp) };
  const owners = ownersOf(stage, actor, targets);
  if (kindOf(rule, actor)) {
    if (!owners.some((asked) => asked.mode === "cleanup-only" && isSameSet(tags, asked.tags)))
      return "which is foreign";
    return sharerObjection(stage, knowledge, targets, ({ mode }) => mode === "cleanup-only");
  }

  const path = pathOf(rule.selfLink);
  const service = stage.services.findLast(({ rules }) => rules.some((each) => each.path === path));
  if (!service) return "which is foreign";
  const ofService = !name.startsWith("k8s-fw-l7");
  const rulesAlone = owners.some((asked) => ofService && asked.cleanLoadBalancerRules);
  const optedIn = owners.filter((asked) => asked.cleanLoadBalancers);
  if (!rulesAlone) {
    if (optedIn.length === 0) return "which is foreign";
    if (service.project === HIDDEN_PROJECT && !isShared(path)) return "whose load balancer cannot be listed";
    const vms = optedIn.map((owner) => vmInTheWay(stage, knowledge, owner, targets));
    if (vms.every(Boolean))
      stage.fail("in use", `${name} was deleted while ${vms[0]} had the tags of ${actor}`);
  }
  return (
    sharerObjection(
      stage,
      knowledge,
      targets,
      ({ cleanup, firewall }) => cleanup?.loadBalancers || (ofService && firewall.cleanLoadBalancerRules),
    ) || successorObjection(stage, knowledge, actor, targets)
  );
}

const wantedBy = ({ model }: Stage, key: string) =>
  model.specs().flatMap((asked) => (asked.key === key && asked.mode === "manage" ? asked.rules : []));

/** A rule that lets traffic in goes only while its twin, the stand-in or the rule made anew, does so too. */
function checkReplacement(stage: Stage, knowledge: Knowledge, living: Asked, rule: Firewall) {
  const wanted = living.rules.find(({ name }) => name === principalOf(rule));
  if (!wanted || rule.direction !== "INGRESS" || rule.disabled) return;
  // Until its subnetwork has been looked up a cluster has made nothing, so this rule is its predecessor's.
  if (knowledge.stored(({ unverified }) => unverified).includes(living.key)) return;
  const twinName = rule.name === wanted.name ? `stand-in-${wanted.name}` : wanted.name;
  const twinPath = `projects/${projectOf(rule.selfLink)}/global/firewalls/${twinName}`;
  const twin = stage.cloud.resource(twinPath);
  // While an update is held, an earlier spec is in force.
  const inForce = stage.records.get(living.key)?.heldUpdate ? wantedBy(stage, living.key) : [wanted];
  if (twin && inForce.some((each) => each.name === wanted.name && isAsWanted(twin, each)))
    stage.counts["rules replaced behind a stand-in"]++;
  else if (knowledge.knowsResource(twinPath))
    stage.fail(
      "replacement",
      `${rule.name} of the live cluster ${living.key} was deleted without ${twinName}`,
    );
}

function objectionTo(stage: Stage, knowledge: Knowledge, write: Write, rule: Firewall, actor: string) {
  const { verb, body = {} } = write;
  const owner = markOf(rule);
  if (owner === undefined && verb === "delete")
    return unmarkedDeletionObjection(stage, knowledge, actor, rule);
  const living = knowledge
    .alive()
    .find(({ key, network }) => key === actor && network === pathOf(rule.network));
  if (living && living.mode !== "manage") return `though the cluster is in ${living.mode} mode`;
  if (living && verb === "delete") checkReplacement(stage, knowledge, living, rule);
  if (owner !== undefined) return owner === actor && kindOf(rule, actor) ? undefined : "which is another's";
  const adopts = verb === "patch" && Object.keys(body).join() === "description";
  return adopts && wantedBy(stage, actor).some((wanted) => isAsWanted(rule, wanted))
    ? undefined
    : "which is foreign";
}

/** `seen` is the rule as the process last read it. An insert has none. */
export function checkRuleChange(
  stage: Stage,
  knowledge: Knowledge,
  write: Write,
  seen: Firewall | undefined,
  actor: string,
) {
  const { verb, ref, body = {} } = write;
  const objection = objectionTo(stage, knowledge, write, seen ?? body, actor);
  if (objection) stage.fail("foreign", `${verb} ${ref.project}/${ref.name} for ${actor} ${objection}`);
}

export function widthObjection(stage: Stage, actor: string, rule: Firewall) {
  if (rule.disabled || wantedBy(stage, actor).some((wanted) => isWithin(rule, wanted))) return undefined;
  const { name, sourceRanges, sourceTags, targetTags, allowed } = rule;
  return `${actor} never asked for ${JSON.stringify({ name, sourceRanges, sourceTags, targetTags, allowed })}`;
}
