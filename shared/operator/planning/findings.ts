// The judge's findings on several host projects at once.

import type { Footprint, Holding } from "../../footprints/footprints.js";
import { type Finding, judge, otherHostOf, type Policy } from "../../judge/judge.js";
import { projectOf } from "../../names/links.js";
import type { Host } from "./open-host.js";

export interface Judged {
  finding: Finding;
  host: Host;
}

/** Whose a resource is. Where several registered clusters fit, it has neither field. */
export interface Owner {
  /** A registered cluster, or the one in a rule's mark, as `project/name`. */
  cluster?: string;
  /** The name that `discover` gives a cluster which is not registered. */
  discovered?: string;
}

export function ownerAmong(keys: string[], footprint: Footprint | undefined): Owner {
  if (keys.length > 0) return new Set(keys).size === 1 ? { cluster: keys[0] } : {};
  return footprint ? { discovered: footprint.name } : {};
}

export function ownerOf({ ties, owners, footprint }: Holding): Owner {
  const marks = ties.flatMap((tie) => (tie.by === "mark" ? tie.key : []));
  return ownerAmong(marks.length > 0 ? marks : owners.map(({ key }) => key), footprint);
}

/**
 * By path. A service project can have networks of its own, and so be judged twice. The host whose network a resource
 * is tied to decides. Otherwise one that would keep it does, or one that knows whose it is, or its cluster's host.
 */
export function judgeHosts(hosts: Host[], policy: Policy): Map<string, Judged> {
  const weight = ({ finding: { holding, verdict }, host }: Judged): number =>
    (holding.network ? (otherHostOf(holding, host.prints.snapshot) ? -10 : 10) : 0) +
    2 *
      (verdict === "list" && !holding.footprint ? -1 : ["delete", "list", "wait", "keep"].indexOf(verdict)) +
    (projectOf(holding.footprint?.network) === host.hostProject ? 1 : 0);
  const judged = new Map<string, Judged>();
  for (const host of hosts) {
    for (const finding of judge(host.prints, host.prints.holdings, policy)) {
      const other = judged.get(finding.path);
      if (!other || weight({ finding, host }) > weight(other)) judged.set(finding.path, { finding, host });
    }
  }
  return judged;
}
