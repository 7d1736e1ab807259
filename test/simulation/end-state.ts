// Invariant 4: what `deleted` and `ready` must mean.
import type { ClusterRecord } from "../../shared/clusters/record.js";
import type { Firewall } from "../../shared/ports/compute/api.js";
import { mayBeLeftOver } from "./coverage.js";
import {
  checkCleanedUp,
  checkEverListed,
  checkLedger,
  checkListed,
  hasTagsToItself,
  rulesTargeting,
} from "./leftovers.js";
import { type Asked, claims, isNodeRoute, type Life } from "./model.js";
import { mayClaim } from "./route-permission.js";
import { isAsWanted, kindOf, markOf, principalOf } from "./rules.js";
import type { Node, Stage } from "./stage.js";
import { PROJECTS } from "./steps.js";
import { isSubset, overlap, pathOf } from "./words.js";

const wasObserved = ({ specs }: Life) => specs.some(({ mode }) => mode === "observe");

/** Without a uid, a creation can pass for an update, or an update for a new cluster. So any mode may be the last. */
function mayEndObserved({ model }: Stage, life: Life) {
  return model
    .kinOf(life)
    .some((kin) => kin.last.mode === "observe" || kin.abandoned || (!life.uid && wasObserved(kin)));
}

/** A teardown must wait for a VM that has a tag which no other cluster has ever used, or that went before the deletion. */
function holdsTeardown({ cloud, model, births, deaths }: Stage, life: Life, node: Node, since: number) {
  const { project, tags } = life.last;
  if (node.project !== project || !isSubset(node.tags, tags)) return false;
  const vm = cloud.vm(node);
  if (!vm) return (deaths.get(node.path)?.last ?? 0) <= (life.deletedAt ?? 0);
  const others = model.lives.flatMap((other) => (other === life ? [] : other.specs));
  const own = tags.filter((tag) => !others.some((asked) => asked.tags.includes(tag)));
  return overlap(vm.tags?.items, own) && (births.get(node.path) ?? 0) < since;
}

/** Called when a worker that began at `since` declares a cluster deleted. What appeared later, it may have missed. */
export function checkTeardown(stage: Stage, key: string, record: ClusterRecord, since: number) {
  const { model, cloud, nodes, fail } = stage;
  const life = model.latest(key);
  if (!life || life.old || !model.isKnownBy(key, since)) return;
  // An overtaken successor has had its own teardown. What came back since is for the sweep, and the end state checks it.
  if (life.uid !== record.current.uid && life.uid) return;
  // The latest cluster of the name lives, and waits for its subnetwork. It is the one before that was deleted.
  if (record.heldUpdate && !life.ended) return;
  if (hasTagsToItself(stage, life)) checkListed(stage, life, [record], rulesTargeting(stage, life), since);
  for (const node of nodes) {
    const route = cloud.route(node.host, node.route.name);
    if (route?.id !== node.route.id || !claims(life.last, route)) continue;
    if (model.lives.some((other) => wasObserved(other) && mayClaim(stage, other, route))) continue;
    if (holdsTeardown(stage, life, node, since))
      fail("convergence", `${key} was declared deleted while route ${route.name} remained`);
  }
}

function checkLiveCluster(stage: Stage, asked: Asked) {
  const { cloud, records, fail } = stage;
  const { key, host, logging } = asked;
  let conflicts = 0;
  for (const wanted of asked.mode === "manage" ? asked.rules : []) {
    const rule = cloud.firewall(host, wanted.name ?? "");
    if (rule && markOf(rule) !== key) conflicts++;
    else if (
      !rule ||
      !isAsWanted(rule, wanted) ||
      (logging ?? rule.logConfig?.enable) !== rule.logConfig?.enable
    )
      fail("convergence", `${wanted.name} of ${key} is ${rule ? "not as wanted" : "missing"}`);
  }
  const { phase, blockers = [] } = records.get(key) ?? {};
  const reported = blockers.filter(({ reason }) => reason === "conflict").length;
  const others = blockers.filter(({ reason }) => reason !== "conflict");
  if (phase !== (conflicts > 0 ? "provisioning" : "ready") || reported !== conflicts || others.length > 0)
    fail(
      "convergence",
      `${key} lives, with ${conflicts} conflicts, but is ${phase}: ${JSON.stringify(blockers)}`,
    );
}

/** Whether the latest cluster of this name has ended, and clusterwake has nothing more to do for it. */
export function isOver(stage: Stage, key: string) {
  const record = stage.records.get(key);
  const lives = stage.model.lives.filter(({ last }) => last.key === key);
  if (!record) return lives.every(({ old }) => old);
  const { phase, finalizers } = record;
  const asItShould = phase === "abandoned" ? lives.some(({ abandoned }) => abandoned) : phase === "deleted";
  return asItShould && finalizers.length === 0;
}

function checkExpiry({ cloud, clock, counts, records, nodes, fail }: Stage, asked: Asked) {
  const { key, tags, expiresAt } = asked;
  if (expiresAt > clock.now()) return;
  const hasVm = nodes.some((node) => overlap(cloud.vm(node)?.tags?.items, tags));
  if (hasVm) counts["expired clusters kept for a VM"]++;
  else fail("expiry", `${key} has expired and has no VM, but lives`);
  if (!records.get(key)?.warnings?.some(({ reason }) => reason === "expired"))
    fail("expiry", `${key} has expired, but has no warning`);
}

function checkRules(stage: Stage, host: string) {
  for (const rule of stage.cloud.firewalls(host)) {
    const key = markOf(rule) ?? "";
    const life = stage.model.latest(key);
    if (!life || !kindOf(rule, key)) continue;
    const { mode, network, rules } = life.last;
    // A stand-in stays while someone else holds the name of its rule.
    const holder = stage.cloud.firewall(host, principalOf(rule));
    const isNeeded = holder && (holder.name === rule.name || markOf(holder) !== key);
    const stays = mode === "manage" ? isNeeded && rules.some(({ name }) => name === holder.name) : true;
    if (!life.ended && network === pathOf(rule.network) && stays) continue;
    if (!mayBeLeftOver(stage, key, host)) stage.fail("convergence", `${host}/${rule.name} of ${key} is left`);
  }
}

function checkRoutes(stage: Stage, host: string) {
  const { cloud, model, records, history, fail } = stage;
  const remembered = model.lives.filter(
    ({ old, abandoned, last }) => !old && !abandoned && !records.get(last.key)?.abandoned,
  );
  for (const route of cloud.routes(host)) {
    if (!isNodeRoute(route) || cloud.vm(route.nextHopInstance ?? "")) continue;
    const claimants = remembered.filter(({ specs }) => specs.some((asked) => claims(asked, route)));
    // A route that comes back with no VM is known only by the tags of the teardown that deleted it.
    const hasComeBack = stage.nodes.some(
      (node) => node.route.name === route.name && node.route.id !== route.id,
    );
    const tags = hasComeBack ? claimants.flatMap(({ specs }) => specs.flatMap((asked) => asked.tags)) : [];
    const protects = (life: Life) =>
      life.last.mode === "observe" &&
      !life.ended &&
      (mayClaim(stage, life, route) || life.specs.some((asked) => claims(asked, route, tags)));
    if (model.lives.some(protects)) continue;
    if (history.unownedRoutes === "delete" || claimants.some((life) => !mayEndObserved(stage, life)))
      fail("convergence", `dead route ${route.name} is left`);
  }
}

function tagsEverOn(network: string, lives: Life[]) {
  return lives
    .flatMap(({ specs }) => specs)
    .flatMap((asked) => (asked.network === network ? asked.tags : []));
}

/**
 * A cluster that is still being torn down will come to its tags, as a live one will later. What was left to a
 * cluster stays that one's when it is abandoned.
 */
function heirsTags({ model, records }: Stage, { last: { network }, cleanedAt = Infinity }: Life) {
  const open = model.lives.filter(({ ended, last }) => !ended || records.get(last.key)?.phase === "deleting");
  const abandonedSince = model.lives.filter(({ abandoned = 0 }) => abandoned > cleanedAt);
  return [
    ...open.flatMap(({ last }) => (last.network === network ? last.tags : [])),
    ...tagsEverOn(network, abandonedSince),
  ];
}

/** A teardown does not wait for VMs with tags that its cluster no longer has, and what serves them is theirs. */
function formerTagsInUse({ model, vmTags, deaths }: Stage, life: Life) {
  const { last, deletedAt = 0 } = life;
  const endings = [...model.kinOf(life).map((kin) => kin.last), ...model.correctionsOf(last.key)];
  return [...vmTags]
    .flatMap(([vm, tags]) => ((deaths.get(vm)?.last ?? Infinity) > deletedAt ? tags : []))
    .filter((tag) => endings.some(({ tags }) => !tags.includes(tag)));
}

/** What was made under any spec of any cluster of the name has been listed, though a successor may have cleared the list. */
function checkFormerSpecs(stage: Stage, life: Life) {
  const isFinished = stage.model.kinOf(life).every(({ ended, old }) => ended && !old);
  if (!isFinished || mayEndObserved(stage, life) || stage.records.get(life.last.key)?.abandoned) return;
  for (const last of life.specs) {
    const then = { ...life, last };
    // A live or abandoned cluster keeps what has its tags, though it has changed them since.
    const keepers = stage.model.lives
      .filter(({ ended, abandoned }) => !ended || abandoned)
      .flatMap(stage.model.kinOf);
    const othersTags = [
      ...heirsTags(stage, then),
      ...tagsEverOn(last.network, keepers),
      ...formerTagsInUse(stage, life),
    ];
    checkEverListed(stage, then, rulesTargeting(stage, then, othersTags));
  }
}

function checkEndedCluster(stage: Stage, life: Life) {
  const { records, fail } = stage;
  const { key, network } = life.last;
  const { phase, finalizers, blockers, current } = records.get(key) ?? {};
  if (!isOver(stage, key))
    fail("convergence", `${key} was deleted, but is ${phase}: ${JSON.stringify({ finalizers, blockers })}`);
  if (phase !== "deleted" || life.old || (life.uid && life.uid !== current?.uid)) return;
  const finishedAt = (name: string) => Date.parse(records.get(name)?.current.cleanedAt ?? "");
  // A rule that is made after the teardown reopens only the last cluster that had its tags.
  const isAnothers = ({ selfLink, targetTags }: Firewall) =>
    (stage.touchedAt.get(pathOf(selfLink)) ?? 0) > (life.cleanedAt ?? Infinity) - stage.history.skewMs &&
    stage.model.lives.some(
      ({ specs, last }) =>
        last.key !== key &&
        finishedAt(last.key) > finishedAt(key) - 2 * stage.history.skewMs &&
        specs.some((asked) => asked.network === network && overlap(asked.tags, targetTags)),
    );
  const rules = rulesTargeting(stage, life, heirsTags(stage, life)).filter((rule) => !isAnothers(rule));
  checkListed(stage, life, [...records.values()], rules, Infinity);
  checkCleanedUp(stage, life);
}

/** Called once sweeps change nothing any more, and every ended cluster's VMs are gone. */
export function checkEndState(stage: Stage) {
  for (const life of stage.model.keys().flatMap((key) => stage.model.latest(key) ?? [])) {
    if (life.ended) checkEndedCluster(stage, life);
    else {
      checkLiveCluster(stage, life.last);
      checkExpiry(stage, life.last);
      checkLedger(stage, life);
    }
  }
  for (const life of stage.model.lives) checkFormerSpecs(stage, life);
  for (const host of PROJECTS) {
    checkRules(stage, host);
    checkRoutes(stage, host);
  }
}
