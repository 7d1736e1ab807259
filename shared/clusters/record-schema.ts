// The shape of a cluster's Firestore document. Times are ISO, in UTC, so they sort as text.
import * as z from "zod";
import { MODES } from "./events/schema.js";

/** The format that is written. The earlier ones lack only optional fields. */
export const FORMAT_VERSION = 3;

export const PHASES = ["provisioning", "ready", "deleting", "deleted", "abandoned"] as const;

/** Keeps the fields that a later release may have added, but leaves them out of the type. */
const object = z.looseObject as unknown as typeof z.object;
const text = z.string();
const texts = z.array(text);

const customRule = object({
  name: text,
  allow: texts,
  /** Ranges, and the words that stand for Google's. */
  sourceRanges: texts,
  sourceTags: texts,
  /** Absent: all of the node tags. */
  targetTags: texts.min(1).optional(),
  priority: z.number(),
});

/** An event with its defaults filled in, its spellings made canonical and its lists sorted. */
const spec = object({
  /** The network's project, where rules and routes live. */
  hostProject: text,
  /** `projects/…/global/networks/…`. Absent until the subnetwork, given alone, has been looked up. */
  network: text.optional(),
  subnetwork: text.optional(),
  zone: text.optional(),
  /** Empty for a cluster on an overlay network. */
  podCidrs: z.array(z.union([z.cidrv4(), z.cidrv6()])),
  nodeTags: texts.min(1),
  routePrefixes: texts,
  mode: z.enum(MODES),
  expiresAt: z.iso.datetime().optional(),
  cleanup: object({ loadBalancers: z.boolean().optional() }).optional(),
  firewall: object({
    icmpSourceRanges: texts,
    nodePortSourceRanges: texts,
    nodePortRange: text,
    allowPodRanges: z.boolean(),
    cleanLoadBalancerRules: z.boolean(),
    logging: z.boolean().optional(),
    rules: z.array(customRule).optional(),
  }),
});

/** The parts of an earlier spec by which what the cluster made under it can be found. */
const formerSpec = object({
  /** Absent if its subnetwork had not been looked up. */
  network: text.optional(),
  nodeTags: texts.min(1),
  podCidrs: spec.shape.podCidrs,
  routePrefixes: texts,
});

/** One cluster among those that have borne a name. */
const incarnation = object({
  uid: text.optional(),
  /** Absent when only a bare deletion has been seen. */
  spec: spec.optional(),
  /** Time of the creation that gave the spec. Absent when a deletion gave it. */
  createdAt: text.optional(),
  /** When that creation was published, which orders two of one `time`. */
  publishedAt: text.optional(),
  /** Time of its first creation, which updates keep. Absent in older records, where `createdAt` stands in. */
  registeredAt: text.optional(),
  /** Who asked for its latest event. It is a claim, not proof. */
  by: text.optional(),
  /** What the spec had before updates changed its tags, ranges or prefixes. Distinct, newest last. */
  former: z.array(formerSpec).optional(),
  /** The fields that `update` or `import` set, which `publish created` does not undo unasked. */
  pinned: texts.optional(),
  /** A VM, or a rule that Kubernetes made for VMs, has had its tags. */
  vmsSeen: z.boolean().optional(),
  /** Where VMs that seem to be its own were found, when none matched its spec. */
  stray: object({ network: text, nodeTags: texts }).optional(),
  /** Its deletion was not published, but inferred from a listing that lacked it or from its expiry. */
  inferred: z.boolean().optional(),
  /** The spec's subnetwork has not been looked up yet. */
  unverified: z.boolean().optional(),
  /** When its teardown first found none of its VMs. A route that dies later is a neighbour's. */
  vmsGoneAt: text.optional(),
  /** Its teardown did not list all that it had: it left some to a live cluster, or it had no teardown. */
  passedOn: z.boolean().optional(),
  /** A listing failed in its teardown. The record's `unchecked` says which, but only until a successor replaces that. */
  hadGaps: z.boolean().optional(),
  /** When its teardown found nothing left. */
  cleanedAt: text.optional(),
  /** When it did so for the first time, once the teardown has been reopened. */
  firstCleanedAt: text.optional(),
});

const describedIncarnation = incarnation.extend({ spec });
const creation = describedIncarnation.extend({ createdAt: text, publishedAt: text });

/** Why a cluster has not moved on. `reason` may be one that only a later release knows. */
const blocker = object({ resource: text, reason: text, message: text, remedy: text.optional(), since: text });

/** Something to know that changes no phase. `uid` is that of an ignored deletion. */
const warning = object({ reason: text, message: text, since: text, uid: text.optional() });

/** Something of the cluster's that clusterwake leaves in place. */
const leftover = object({
  resource: text,
  reason: text,
  holdsNetwork: z.boolean().optional(),
  remedy: text.optional(),
  monthlyUsd: z.number().optional(),
  /** It costs something, but how much is not known. */
  priceUnknown: z.boolean().optional(),
});

/** An insert that may have been sent, and whose outcome nobody has seen. */
const pendingInsert = object({
  hostProject: text,
  network: text,
  name: text,
  nodeTags: texts.min(1),
  requestId: text,
  since: text,
});

/** A controller's firewall rule that was seen to target only the cluster's tags. */
const proof = object({
  /** The rule's name, or that of a part which only a link ties to what the rule proves. */
  rule: text,
  network: text,
  tags: texts.min(1),
  /** The rule has gone, but what it proves may remain. */
  ruleGone: z.boolean().optional(),
  /** What it proves was seen in the cluster's own project. */
  seen: z.boolean().optional(),
  /** When `rule` is the name of a linked part, the anchor that led to it. */
  via: text.optional(),
});

export const recordSchema = object({
  formatVersion: z.literal([1, 2, FORMAT_VERSION], "was written by a newer clusterwake; upgrade this one"),
  project: text,
  name: text,

  // What is wanted. Every change to these raises `revision`.
  revision: z.number(),
  /** When the intent last changed in a way that other clusters' workers must hear of. */
  intentAt: text,
  current: incarnation,
  /** Time of the deletion of `current`. Absent while it lives. */
  deletedAt: text.optional(),
  /** Time of the latest deletion without a uid, which ends every earlier cluster of this name. */
  nameDeletedAt: text.optional(),
  deletedUids: texts,
  /** Earlier clusters of this name, newest first. */
  predecessors: z.array(describedIncarnation),
  /** An update that waits for its subnetwork's lookup, since it might move the cluster. */
  heldUpdate: creation.optional(),
  abandoned: object({ reason: text, by: text, time: text }).optional(),
  /** Every project in which one of the incarnations has rules or routes. */
  hostProjects: texts,
  /** The names that `firewall.rules` has had, newest last, by which a rule that left the spec is found. */
  customRuleNames: texts.optional(),

  // What was found and done.
  phase: z.enum(PHASES),
  finalizers: texts,
  blockers: z.array(blocker),
  warnings: z.array(warning).optional(),
  leftovers: z.array(leftover),
  /** The listings that failed, and so may hide more leftovers. */
  unchecked: texts.optional(),
  pendingInserts: z.array(pendingInsert),
  /** Only format 2 wrote these. The ledger has taken their place. */
  proofs: z.array(proof).optional(),
  /** Since when listings have shown no VM with the live cluster's tags. */
  noNodesSince: text.optional(),
  lease: object({ holder: text, until: text }).optional(),
  triedAt: text.optional(),
  /** When the store may forget the record. */
  expireAt: text.optional(),
});

export type ClusterRecord = z.infer<typeof recordSchema>;
export type Phase = ClusterRecord["phase"];
export type ClusterSpec = z.infer<typeof spec>;
export type CustomRule = z.infer<typeof customRule>;
export type FormerSpec = z.infer<typeof formerSpec>;
export type Incarnation = z.infer<typeof incarnation>;
export type DescribedIncarnation = z.infer<typeof describedIncarnation>;
export type Creation = z.infer<typeof creation>;
export type Blocker = z.infer<typeof blocker>;
export type Warning = z.infer<typeof warning>;
export type Leftover = z.infer<typeof leftover>;
export type PendingInsert = z.infer<typeof pendingInsert>;
export type Proof = z.infer<typeof proof>;
