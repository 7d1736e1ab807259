// Watches one process from outside: what Compute told it, what it stored, and what it then sent.
import { parseRecord } from "../../shared/clusters/stored-record.js";
import type { AuditEntry } from "../../shared/engine/audit.js";
import type { Firewall, Page, Route, Write } from "../../shared/ports/compute/api.js";
import type { Ref, Resource } from "../../shared/ports/compute/refs.js";
import type { Coverage } from "./coverage.js";
import { createKnowledge, type Job } from "./knowledge.js";
import { checkVacant } from "./occupancy.js";
import { checkReviewedDeletion } from "./operator-permission.js";
import { checkPartDeletion } from "./part-permission.js";
import { watchRecordWrite } from "./record-writes.js";
import { routeObjection } from "./route-permission.js";
import { checkRuleChange, widthObjection } from "./rule-permission.js";
import { kindOf, markOf } from "./rules.js";
import { anchorsOf } from "./services.js";
import type { Stage } from "./stage.js";
import { checkOperatorsDeletion, checkTeardownsDeletion } from "./tenant-permission.js";
import { tenantOf } from "./tenants.js";
import { nameOf, pathOf, projectOf } from "./words.js";

/** A write may leave its process this long after the read that justifies it. */
const CHECK_AGE_MS = 10_000;

type Shard = { hostProject: string; notes: string };
type Accepted = (before: Resource | undefined, after: Firewall | undefined, heldUp: boolean) => void;

const pathTo = ({ project, scope, collection, name }: Ref) =>
  `projects/${project}/${scope}/${collection.name}/${name}`;

export function createWitness(stage: Stage, coverage: Coverage, job: Job) {
  const { clock, cloud, counts, fail } = stage;
  const knowledge = createKnowledge(stage, job);
  /** The truth at each resource's last answered read, by its path. */
  const readings = new Map<string, { at: number; found: Resource | undefined }>();
  /** The IDs of the routes that a listing has shown it as dead. */
  const listedDead = new Set<string | undefined>();
  /** By ID. */
  const audited = new Map<string, AuditEntry | undefined>();

  function lastRead(path: string) {
    const reading = readings.get(path);
    return reading && clock.now() - reading.at <= CHECK_AGE_MS ? reading : undefined;
  }

  function noteLedger({ hostProject, notes }: Shard) {
    const entries = Object.entries<{ ties?: { by: string }[]; vmTags?: string[] }>(JSON.parse(notes));
    for (const [id, { ties, vmTags }] of entries)
      if (
        (vmTags?.length || ties?.some(({ by }) => by !== "link")) &&
        !stage.noted.has(`${hostProject} ${id}`)
      )
        stage.noted.set(`${hostProject} ${id}`, clock.now());
  }

  function sendsRouteDeletion(route: Route): Accepted {
    const vm = lastRead(pathOf(route.nextHopInstance));
    const objection = !listedDead.has(route.id)
      ? "which had no warning"
      : !vm || vm.found
        ? "though its VM was not found missing just before"
        : routeObjection(stage, knowledge, route);
    if (objection) fail("foreign", `deleted route ${route.name} ${objection}`);
    return (before) => {
      counts[job === "apply" ? "routes deleted by apply" : "routes deleted"]++;
      if (before?.id !== route.id || cloud.vm(route.nextHopInstance ?? ""))
        counts["writes overtaken on their way"]++;
    };
  }

  function sendsRuleChange(write: Write, seen: Firewall | undefined, actor: string): Accepted {
    checkRuleChange(stage, knowledge, write, seen, actor);
    if (write.verb === "delete")
      checkVacant(stage, knowledge, pathTo(write.ref), actor, pathOf(seen?.network));
    if (!seen) coverage.sendsInsert(actor, write.body ?? {}, knowledge);
    return (before, after, heldUp) => {
      const overtaken = seen !== undefined && before !== seen;
      if (overtaken) counts["writes overtaken on their way"]++;
      if (seen && after) counts[markOf(seen) ? "rules repaired" : "rules adopted"]++;
      else if (seen) counts[markOf(seen) ? "rules deleted" : "unmarked rules deleted"]++;
      else counts[kindOf(after ?? {}, actor) === "custom" ? "custom rules inserted" : "rules inserted"]++;
      if (!seen && after?.logConfig?.enable) counts["rules inserted with logging"]++;
      if (after && after.description !== before?.description)
        coverage.made(after, heldUp || seen !== undefined);
      // A patch leaves the other fields as it finds them, so it answers only for the rule that was read.
      const excess = after && !overtaken && widthObjection(stage, actor, after);
      if (excess) fail("width", excess);
    };
  }

  function sendsPartDeletion(path: string, actor: string): Accepted {
    checkPartDeletion(stage, knowledge, path, actor);
    return () => {
      counts["parts of load balancers deleted"]++;
      const anchors = anchorsOf(stage, path);
      if (anchors.some((rule) => projectOf(rule.path) !== projectOf(path)))
        counts["parts deleted in a service project"]++;
      if (anchors.every((rule) => !cloud.resource(rule.path)))
        counts["parts deleted with no rule to prove them"]++;
    };
  }

  /** The checks that every write must pass. Returns the cluster for which it is made. */
  function checkGuards({ verb, ref, body }: Write, seen: Resource | undefined) {
    const what = `${verb} ${pathTo(ref)}`;
    const entries = [...audited.values()].filter(
      (entry) => entry?.resource === pathTo(ref) && entry.outcome === "attempted",
    );
    // One sweep may work on two namesakes' rules at once.
    const entry = entries.findLast((each) => each?.after === body) ?? entries.at(-1);
    if (!entry || entry.before?.id !== seen?.id) fail("audit", `no audit entry holds ${what}`);
    const actor = entry?.clusters[0] ?? "";
    const isRoute = ref.collection.name === "routes";
    const concerned = isRoute ? projectOf((seen as Route)?.nextHopInstance) : actor.split("/")[0];
    // An operator who clears a dead cluster cannot know of a record that puts it on another network.
    const { life, cluster } = tenantOf(stage, pathTo(ref)) ?? {};
    const isMisplaced = knowledge.isOperator && life?.last.network !== cluster?.network;
    const halt = knowledge.haltOf([ref.project, concerned], isRoute || isMisplaced ? undefined : actor);
    if (halt) fail("pause", `${what} was sent ${halt}`);

    const hosts = [ref.project];
    if (!isRoute && ref.collection.name !== "firewalls")
      hosts.splice(0, 1, ...anchorsOf(stage, pathTo(ref)).map(({ path }) => projectOf(path)));
    const doubted = hosts.map(knowledge.unreadableIn);
    if (verb === "delete" && !markOf(seen ?? {}) && doubted.length > 0 && doubted.every(Boolean))
      fail("doubt", `${what} was sent while the record of ${doubted[0]} could not be read`);
    return actor;
  }

  function judge(write: Write, seen: Resource | undefined, actor: string): Accepted | undefined {
    const { verb, ref } = write;
    const path = pathTo(ref);
    if (!seen && verb !== "insert")
      return void fail("foreign", `${verb} ${nameOf(path)} was sent without reading it just before`);
    if (ref.collection.name === "snapshots") return () => counts["disks snapshotted"]++;
    const tenant = tenantOf(stage, path);
    if (tenant && knowledge.isOperator) checkOperatorsDeletion(stage, knowledge, tenant, path);
    else if (tenant) checkTeardownsDeletion(stage, knowledge, tenant, path, actor);
    if (ref.collection.name === "routes") return sendsRouteDeletion(seen as Route);
    if (knowledge.isOperator) {
      if (!tenant) checkReviewedDeletion(stage, knowledge, path, seen ?? {});
      return () =>
        counts[job === "apply" ? "load balancers deleted by apply" : "resources deleted by cleanup"]++;
    }
    if (tenant) return () => counts["parts of load balancers deleted"]++;
    return ref.collection.name === "firewalls"
      ? sendsRuleChange(write, seen, actor)
      : sendsPartDeletion(path, actor);
  }

  return {
    dryRun: knowledge.dryRun,
    delayed: knowledge.delayed,

    /** Judges a write to the store as it leaves, and returns what to call if it takes effect. */
    stores(collection: string, id: string, data: object | undefined) {
      const recorded =
        collection === "clusters" ? watchRecordWrite(stage, knowledge, parseRecord(id, data)) : undefined;
      return () => {
        if (collection !== "sweeps" && collection !== "teardowns") stage.writes++;
        if (collection === "audit") audited.set(id, data as AuditEntry | undefined);
        if (collection === "routeNotes") noteLedger(data as Shard);
        recorded?.();
        if (recorded) coverage.check();
      };
    },

    reads(method: string, target: unknown, reply: Promise<unknown>) {
      const ref = target as Ref;
      if (method === "list" && ref.collection.name === "routes") {
        const note = ({ items = [] }: Page<Route>) => {
          for (const { id, warnings } of items as Route[])
            if (warnings?.some(({ code }) => code === "NEXT_HOP_INSTANCE_NOT_FOUND")) listedDead.add(id);
        };
        (reply as Promise<Page<Route>>).then(note, () => {});
      }
      if (method === "get") {
        const path = pathTo(ref);
        const reading = { at: clock.now(), found: cloud.resource(path) };
        reply.then(
          () => readings.set(path, reading),
          ({ status, message }) =>
            status === 404 && message.includes(`'${path}'`) ? readings.set(path, reading) : undefined,
        );
      }
      return reply;
    },

    /** Judges a write to Compute as it leaves the process, and returns what lets it arrive. */
    sends(write: Write) {
      stage.writes++;
      const path = pathTo(write.ref);
      const seen = write.verb === "insert" ? undefined : lastRead(path)?.found;
      const actor = checkGuards(write, seen);
      const accepted = judge(write, seen, actor);
      return (heldUp: boolean, invoke: () => Promise<unknown>) => {
        cloud.behaviour.onAccepted = ({ before, after }) => accepted?.(before, after, heldUp);
        return invoke();
      };
    },
  };
}

export type Witness = ReturnType<typeof createWitness>;
