// Invariant 6: whatever a deleted cluster provably has is gone, or is listed.
import type { ClusterRecord } from "../../shared/clusters/record.js";
import type { Firewall } from "../../shared/ports/compute/api.js";
import type { Life } from "./model.js";
import { markOf } from "./rules.js";
import { anchorsOf, isShared, sharedIdOf } from "./services.js";
import type { Anchor, Service, Stage } from "./stage.js";
import { isSameSet, isSubset, nameOf, overlap, pathOf } from "./words.js";

/** Whether the cluster has always had the same tags, and no other on its network has ever had one of them. */
export function hasTagsToItself({ model }: Stage, life: Life) {
  const { key, tags, network } = life.last;
  // Without a uid, a late event of an earlier cluster of the name looks like a change of this one's tags.
  if (life.uid === undefined && model.lives.some((other) => other !== life && other.last.key === key))
    return false;
  return model.lives.every((other) =>
    other.specs.every((asked) =>
      other === life ? isSameSet(asked.tags, tags) : asked.network !== network || !overlap(asked.tags, tags),
    ),
  );
}

/** The rules that target only the cluster's tags, none of which a live cluster uses. */
export function rulesTargeting({ cloud }: Stage, { last }: Life, liveTags: string[] = []) {
  return cloud
    .firewalls(last.host)
    .filter((rule) => pathOf(rule.network) === last.network && !markOf(rule))
    .filter(
      ({ targetTags }) => targetTags && isSubset(targetTags, last.tags) && !overlap(targetTags, liveTags),
    );
}

/** The paths of what is provably the cluster's, of the things that were there by `since`. */
function belongings(stage: Stage, life: Life, rules: Firewall[], since: number) {
  const { cloud, services, touchedAt, disks, notedAt, isNoted } = stage;
  const { key, project, network, tags } = life.last;
  const wasThere = (path: string, time: number) => (touchedAt.get(path) ?? 0) < time && cloud.resource(path);
  const rulePaths = rules.map(({ selfLink }) => pathOf(selfLink)).filter((path) => wasThere(path, since));
  // An Ingress that was first noted after its rule had gone was noted by its cluster ID, which may be a copy.
  const isNotedByCopiedId = (path: string, { removedAt = Infinity }: Anchor) => {
    const { isIngress, clusterId } = services.find(({ parts }) => parts.includes(path)) ?? {};
    return (
      isIngress &&
      removedAt < notedAt(life.last.host, path) &&
      services.some((other) => other.life !== life && other.clusterId === clusterId)
    );
  };
  const wentBefore = (path: string, { removedAt = Infinity }: Anchor) =>
    removedAt < Date.parse(cloud.resource(path)?.creationTimestamp ?? "");
  const isRemembered = (path: string) => (anchor: Anchor) =>
    isNoted(life.last.host, path, life) &&
    !wentBefore(path, anchor) &&
    !isNotedByCopiedId(path, anchor) &&
    anchor.madeAt < (life.cleanedAt ?? Infinity) &&
    anchor.network === network &&
    isSubset(anchor.tags, tags) &&
    !cloud.resource(anchor.path);
  const proves = (path: string) => (anchor: Anchor) =>
    rulePaths.includes(anchor.path) || (hasTagsToItself(stage, life) && isRemembered(path)(anchor));
  // Only a new rule makes a finished teardown look again, and the last three need none.
  const inTime = (path: string) => wasThere(path, Math.min(since, life.deletedAt ?? 0));
  // With no rule left, a pool is whoever's VM it names now.
  const isTakenOver = ({ members, rules: own }: Service) =>
    own.every((rule) => isShared(rule.path) || !cloud.resource(rule.path)) &&
    members.some((node) => !isSubset(stage.vmTags.get(node.path) ?? [], node.tags ?? []));
  const hasCopiedId = (path: string) => {
    const id = sharedIdOf(path);
    return (
      id &&
      services.some((other) => other.life !== life && other.rules.some((rule) => rule.path.includes(id)))
    );
  };
  // A standing rule that was pointed at other VMs outweighs one that has gone.
  const isDisturbed = (path: string) =>
    services.some(
      ({ rules: own, disturbed }) => disturbed && anchorsOf(stage, path).some((rule) => own.includes(rule)),
    );
  const partsOf = ({ parts, rules: own, isIngress, disturbed }: Service) =>
    parts.filter((path) => {
      if (hasCopiedId(path)) return false;
      if (isIngress)
        return inTime(path) && own.some(proves(path)) && !own.some((rule) => rule.path.endsWith("-l7"));
      const anchors = anchorsOf(stage, path).filter(
        (rule) => !(disturbed || isDisturbed(path)) || cloud.resource(rule.path),
      );
      return (isShared(path) ? inTime(path) : wasThere(path, since)) && anchors.some(proves(path));
    });
  return {
    rules: rulePaths,
    others: [
      ...services.filter((service) => service.project === project && !isTakenOver(service)).flatMap(partsOf),
      ...[...disks].flatMap(([path, owner]) => (owner === key && inTime(path) ? [path] : [])),
    ],
  };
}

/** By a fast clock, an earlier cluster of the name finished after the resource was made. So it is only warned of. */
function seemsListed({ model, touchedAt, history }: Stage, life: Life, path: string) {
  return model.lives.some(({ last, cleanedAt = Infinity }) => {
    const leadMs = cleanedAt - (touchedAt.get(path) ?? 0);
    return last.key === life.last.key && leadMs > 0 && leadMs < history.skewMs;
  });
}

/** `records` are those that may list it. With `unchecked`, a record admits that it may have missed all but rules. */
export function checkListed(
  stage: Stage,
  life: Life,
  records: ClusterRecord[],
  rules: Firewall[],
  since: number,
) {
  const listed = records.flatMap(({ leftovers }) => leftovers.map(({ resource }) => resource));
  const own = belongings(stage, life, rules, since);
  const due = records.some(({ unchecked }) => unchecked) ? own.rules : [...own.rules, ...own.others];
  // What an earlier cluster of the name listed is only warned of.
  const isWarned = records.some(({ warnings }) => warnings?.some(({ reason }) => reason === "unattributed"));
  const isTold = (path: string) =>
    listed.includes(path) ||
    ((isWarned || !hasTagsToItself(stage, life)) && stage.everListed.has(path)) ||
    (isWarned && seemsListed(stage, life, path));
  for (const path of due.filter((each) => !isTold(each)))
    stage.fail("leftovers", `${life.last.key} is deleted, but ${path} is neither gone nor listed`);
}

export function checkEverListed(stage: Stage, life: Life, rules: Firewall[]) {
  const own = belongings(stage, life, rules, life.deletedAt ?? 0);
  // A label gives only a name, so a live successor has the disks.
  // A rule that bears a name is left to a live cluster of that name in any project, which warns of it.
  const { key, name, network } = life.last;
  const isInherited = (path: string) =>
    stage.disks.has(path)
      ? !stage.model.latest(key)?.ended
      : nameOf(path).startsWith(`firewall-${name}-`) &&
        stage.model.lives.some(
          ({ ended, last }) => !ended && last.key !== key && last.name === name && last.network === network,
        );
  for (const path of [...own.rules, ...own.others].filter(
    (each) => !stage.everListed.has(each) && !isInherited(each) && !seemsListed(stage, life, each),
  ))
    stage.fail("leftovers", `${key} once had ${path}, which is not gone and was never listed`);
}

/** Listing everything would satisfy the check above, so a plain Service of a cluster that opted in must really go. */
export function checkCleanedUp(stage: Stage, life: Life) {
  const { cloud, services, nodes, births, history, isNoted } = stage;
  const { cleanLoadBalancers, mode, tags, key } = life.last;
  if (!cleanLoadBalancers || mode === "observe" || life.inferred || !hasTagsToItself(stage, life)) return;
  if (life.specs.some((asked) => asked.mode === "observe" || !asked.cleanLoadBalancers)) return;
  // A group that is made after the teardown is a successor's, so what it would use is listed and not waited for.
  if ((life.groupMadeAt ?? 0) > (life.cleanedAt ?? Infinity) - history.skewMs) return;
  const wasRebuilt = ({ path, route }: (typeof nodes)[number]) =>
    births.get(path) !== stage.routeMadeAt.get(route.id);
  if (nodes.some((node) => node.life === life && wasRebuilt(node))) return;
  for (const { parts, madeAt, ...service } of services) {
    const isPlain = service.life === life && !service.isIngress && !service.disturbed;
    if (!isPlain || service.project !== life.last.project || madeAt >= (life.deletedAt ?? 0)) continue;
    // A copied cluster ID puts another cluster's VMs into its instance group.
    const isLookalike = (other: Service) => other.life !== life && other.clusterId === service.clusterId;
    if (services.some(isLookalike)) continue;
    const isProven = (path: string) =>
      anchorsOf(stage, path).some((rule) => isNoted(life.last.host, path, life) && isSubset(rule.tags, tags));
    const left = parts.find((path) => !isShared(path) && cloud.resource(path) && isProven(path));
    if (left) stage.fail("leftovers", `${key} opted in, but ${left} is left`);
  }
}

/** Another tool may remove a rule at any time, so the ledger must hold what each of a live cluster's rules proves. */
export function checkLedger(stage: Stage, life: Life) {
  const { cloud, services, isNoted, fail } = stage;
  const rules = rulesTargeting(stage, life).map(({ selfLink }) => pathOf(selfLink));
  for (const { parts } of services.filter(
    ({ project, isIngress }) => project === life.last.project && !isIngress,
  )) {
    for (const path of parts.filter((part) => cloud.resource(part) && !isNoted(life.last.host, part)))
      if (anchorsOf(stage, path).some((anchor) => rules.includes(anchor.path)))
        fail("leftovers", `the ledger does not tie ${path} to ${life.last.key}`);
  }
}
