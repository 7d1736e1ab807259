// Records of format 2 remember anchors by name. They are read as ledger entries, which a deep look then stores.

import type { Proof } from "../clusters/record.js";
import type { PartName } from "../kinds/controller-names.js";
import { anchorNamed, partNamed, shortId } from "../kinds/controller-names.js";
import { firewalls } from "../kinds/firewalls.js";
import { groupBy } from "../runtime/collections.js";
import type { Snapshot } from "../snapshot/snapshot.js";
import type { Entry, Remembered, TagTie } from "./ties.js";

/** The Service, or else the cluster ID, that a part or an anchor is named after. */
function subjectOf(name: PartName | undefined): string[] {
  const subject = name?.service ?? shortId(name?.clusterId ?? "");
  return subject ? [subject] : [];
}

function tieOf({ rule, via = rule, network, tags }: Proof): TagTie {
  const by = anchorNamed(rule) || partNamed(rule)?.service ? "rule" : "link";
  return { by, network, tags: tags.map((tag) => [tag]), rule: via };
}

export function withProofs(remembered: Remembered, proofs: Proof[], { items }: Snapshot): Remembered {
  if (proofs.length === 0) return remembered;
  const bySubject = groupBy(proofs, ({ rule }) => subjectOf(anchorNamed(rule) ?? partNamed(rule)));
  const proved = new Set(proofs.flatMap(({ rule, seen }) => (seen ? rule : [])));
  const entries = new Map<string | undefined, Entry>();
  for (const { kind, ref, resource } of items.values()) {
    const entry = remembered(resource.id);
    const subjects = kind === firewalls ? [] : subjectOf(partNamed(ref.name));
    const ties = subjects.flatMap((subject) => bySubject.get(subject) ?? []).map(tieOf);
    if (ties.length > 0) entries.set(resource.id, { ...entry, ties: [...(entry?.ties ?? []), ...ties] });
    else if (proved.has(ref.name)) entries.set(resource.id, { ...entry, proved: true });
  }
  return (id) => entries.get(id) ?? remembered(id);
}
