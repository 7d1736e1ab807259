// An external load balancer holds no network, but is billed, and its firewall rule is all that shows whose it is.
import type { Footprints } from "../../footprints/footprints.js";
import { type Finding, judge } from "../../judge/judge.js";
import { UNOWNED } from "../../judge/operator-policies.js";
import { deleteCommand } from "../../kinds/leftovers.js";

export interface AnchorRemedy {
  /** The commands for its load balancer, other than those that an earlier holder has. */
  first?: string[];
  /** Why its load balancer, and so the rule, cannot go. */
  staying?: string;
}

/** `removable` are the holders that have a command of their own. Ask in the order in which they are shown. */
export function anchorRemedies(prints: Footprints, removable: Set<string>): (path: string) => AnchorRemedy {
  // A service attachment, say, will have gone by the time that the rules do.
  const users = new Map(
    [...prints.snapshot.users].map(([path, all]) => [
      path,
      all.filter((user) => prints.at(user.path) || !removable.has(user.path)),
    ]),
  );
  const parts = prints.holdings.filter(({ provisioned, sort }) => provisioned && sort !== "disk");
  const findings = judge({ ...prints, snapshot: { ...prints.snapshot, users } }, parts, {
    ...UNOWNED,
    limit: () => undefined,
  });
  const byPath = new Map(findings.map((finding) => [finding.path, finding]));
  const given = new Set(removable);
  function commandsBefore({ after }: Finding): string[] {
    return after.flatMap((part) => {
      if (given.has(part.path)) return [];
      given.add(part.path);
      return [...commandsBefore(part), deleteCommand(part.kind, part.ref)];
    });
  }
  return (path) => {
    const finding = byPath.get(path);
    if (finding?.holding.sort !== "anchor") return {};
    return finding.verdict === "delete" ? { first: commandsBefore(finding) } : { staying: finding.reason };
  };
}
