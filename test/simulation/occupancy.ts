// Invariant 10. A deletion may be a mistake, so a cluster keeps its rules and load balancers while it has VMs.
import type { Knowledge } from "./knowledge.js";
import type { Life } from "./model.js";
import type { Stage } from "./stage.js";
import { nameOf, overlap } from "./words.js";

/** A VM or a managed group that the process must have seen. A tag that a live cluster has too is not the cluster's own. */
function occupantOf({ model, history, groups, touchedAt }: Stage, knowledge: Knowledge, life: Life) {
  const { project, network, tags } = life.last;
  const mayLive = ({ ended, deletedAt = 0, last }: Life) =>
    !ended || deletedAt >= knowledge.startedAt || !model.isKnownBy(last.key, knowledge.startedAt);
  const others = model.lives.flatMap((other) => (other !== life && mayLive(other) ? other.specs : []));
  const own = tags.filter((tag) => !others.some((asked) => asked.tags.includes(tag)));
  // What is made once the teardown has finished is a successor's.
  const madeBefore = (life.cleanedAt ?? Infinity) - history.skewMs;
  const [group] = [...groups].find(
    ([
      path,
      {
        life: { last },
        ...wants
      },
    ]) =>
      wants.size > 0 &&
      last.project === project &&
      last.network === network &&
      overlap(wants.tags, own) &&
      knowledge.knowsResource(path) &&
      (touchedAt.get(path) ?? 0) < madeBefore,
  ) ?? [""];
  return knowledge.vmWith(own, network, [project], madeBefore) ?? nameOf(group);
}

/** For the deletion of a rule or a part on this network. It may be for any of the name's clusters that lived there. */
export function checkVacant(
  stage: Stage,
  knowledge: Knowledge,
  path: string,
  actor: string,
  network?: string,
) {
  const lives = stage.model.lives.filter(({ last }) => last.key === actor && last.network === network);
  if (lives.length === 0 || !lives.every(({ ended }) => ended) || !knowledge.knowsEvents(actor)) return;
  // A successor's deletion overtook its creation, so nothing has said that this one was replaced.
  const { current, deletedAt } = stage.records.get(actor) ?? {};
  if (!deletedAt && lives.some(({ uid }) => uid !== undefined && uid === current?.uid)) return;
  const occupants = lives.map((life) => occupantOf(stage, knowledge, life));
  if (occupants.every(Boolean))
    stage.fail("occupied", `${path} was deleted while ${occupants[0]} occupied ${actor}`);
}
