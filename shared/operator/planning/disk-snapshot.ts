// Compute does not show whether a volume was to be retained, so a disk goes only once a snapshot has all that is on it.
import { createHash } from "node:crypto";
import { join } from "shlex";
import type { Obstacle } from "../../clusters/blockers.js";
import type { Change } from "../../engine/write/change.js";
import type { Finding } from "../../judge/judge.js";
import type { Disk } from "../../kinds/disks.js";
import type { Listed } from "../../kinds/kind.js";
import { lastComponent, stemOf } from "../../names/resource-names.js";
import { type DiskSnapshot, snapshots } from "../../ports/compute/api.js";
import { computeFailure } from "../../ports/compute/errors.js";
import { globalRef, type Ref, scopeTypeOf } from "../../ports/compute/refs.js";
import { sleep } from "../../runtime/clock.js";
import type { Reader } from "../../snapshot/reader.js";

const MAX_WAIT_MS = 3_600_000;
const UNFINISHED = ["CREATING", "UPLOADING"];

/** What changes whenever a disk may have been written to. */
function contentsOf({ id, lastAttachTimestamp, lastDetachTimestamp, users = [] }: Disk): string {
  return JSON.stringify([id, lastAttachTimestamp, lastDetachTimestamp, users]);
}

/** The same for as long as the contents are, so that a repeated run finds the snapshot of the last one. */
function snapshotName({ ref, resource }: Listed<Disk>): string {
  return `${ref.name.slice(0, 50)}-${createHash("sha256").update(contentsOf(resource)).digest("hex").slice(0, 12)}`;
}

function restoreCommand({ ref, resource }: Listed<Disk>, snapshot: string): string {
  const { type, sizeGb, labels = {}, replicaZones, description, diskEncryptionKey } = resource;
  const flags = {
    project: ref.project,
    [scopeTypeOf(ref.scope)]: lastComponent(ref.scope),
    "replica-zones": replicaZones?.map(lastComponent).join(),
    "source-snapshot": snapshot,
    type: type && lastComponent(type),
    size: sizeGb && `${sizeGb}GB`,
    "kms-key": diskEncryptionKey?.kmsKeyName?.replace(/\/cryptoKeyVersions\/\d+$/, ""),
    labels: Object.entries(labels)
      .map((label) => label.join("="))
      .join(),
    description,
  };
  const given = Object.entries(flags).flatMap(([flag, value]) => (value ? `--${flag}=${value}` : []));
  return join(["gcloud", "compute", "disks", "create", ref.name, ...given]);
}

/** Compute's operation can end before its snapshot does. Returns whether there is one. */
export async function awaitSnapshot({ compute, clock }: Reader, ref: Ref<DiskSnapshot>): Promise<boolean> {
  for (const since = clock.now(); ; ) {
    const found = await compute.find(ref).catch(computeFailure);
    if (!found || found instanceof Error) return false;
    const waitedMs = clock.now() - since;
    if (!UNFINISHED.includes(found.status ?? "") || waitedMs > MAX_WAIT_MS) return true;
    await sleep(clock, Math.min(10_000, Math.max(500, waitedMs / 10)));
  }
}

/** Makes a disk's deletion wait for its snapshot, and check it. Returns the command that restores the disk. */
export async function afterSnapshot(reader: Reader, disk: Finding, deletion: Change): Promise<string> {
  const { hostProject, grounds, confirm, after = [] } = deletion;
  const ref = globalRef(snapshots, disk.ref.project, snapshotName(disk));
  const restore = restoreCommand(disk, ref.name);
  const cluster = stemOf(disk.holding.footprint?.name ?? "").slice(0, 63);
  const body: DiskSnapshot = {
    name: ref.name,
    sourceDisk: disk.path,
    labels: { "clusterwake-cluster": cluster, "clusterwake-disk": disk.ref.name },
  };
  if (!(await awaitSnapshot(reader, ref)))
    deletion.after = [
      ...after,
      {
        verb: "insert",
        action: "snapshot-disk",
        summary: "snapshot this disk",
        ref,
        body,
        hostProject,
        grounds,
      },
    ];

  deletion.confirm = async (fresh) => {
    if (contentsOf(fresh) !== contentsOf(disk.resource)) return "outdated";
    const [checked = {}, snapshot] = await Promise.all([confirm?.(fresh), reader.compute.find(ref)]);
    if (checked === "outdated" || "reason" in checked) return checked;
    if (snapshot?.status === "READY" && snapshot.sourceDiskId === fresh.id)
      return { evidence: { ...checked.evidence, snapshot: ref.name, restore } };
    const state = snapshot?.status === "READY" ? "of another disk" : (snapshot?.status ?? "missing");
    const next =
      snapshot && !UNFINISHED.includes(state)
        ? "Delete that snapshot, and run this again"
        : "Run this again later";
    return {
      reason: "not-ready",
      message: `Its snapshot ${ref.name} is ${state}. ${next}.`,
    } satisfies Obstacle;
  };
  return restore;
}
