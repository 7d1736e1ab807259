import { type ClusterRecord, keyOf } from "../../shared/clusters/record.js";
import { formatDuration } from "../../shared/runtime/clock.js";

export type ClusterStatus = Pick<
  ClusterRecord,
  "name" | "project" | "phase" | "finalizers" | "blockers" | "leftovers"
>;

export function statusOf({
  name,
  project,
  phase,
  finalizers,
  blockers,
  leftovers,
}: ClusterRecord): ClusterStatus {
  return { name, project, phase, finalizers, blockers, leftovers };
}

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? ["", `${title}:`, ...lines.map((line) => `  ${line}`)] : [];
}

export function describeCluster(record: ClusterRecord, now: number): string {
  const { current, abandoned, finalizers } = record;
  const { spec } = current;
  const facts = {
    Mode: spec?.mode,
    UID: current.uid,
    Network: spec?.network ?? spec?.subnetwork,
    "Pod ranges": spec?.podCidrs.join(", "),
    "Node tags": spec?.nodeTags.join(", "),
    Finalizers: finalizers.join(", ") || "none",
    Abandoned: abandoned && `${abandoned.time} by ${abandoned.by}: ${abandoned.reason}`,
  };
  const blockers = record.blockers.flatMap(({ resource, reason, message, since, remedy }) => [
    `${resource}  (${reason}, for ${formatDuration(now - Date.parse(since))})`,
    `  ${message}`,
    ...(remedy ? [`  Remedy: ${remedy}`] : []),
  ]);
  return [
    `${keyOf(record)} is ${record.phase}`,
    ...Object.entries(facts).flatMap(([label, value]) => (value ? [`  ${label.padEnd(11)} ${value}`] : [])),
    ...section("Blockers", blockers),
    ...section(
      "Left in place",
      record.leftovers.flatMap(({ resource, reason }) => [resource, `  ${reason}`]),
    ),
  ].join("\n");
}
