// Invariant 10. A deletion may be a mistake, so a cluster keeps its rules and load balancers while it has VMs.
import type { Knowledge } from "./knowledge.js";
import type { Life } from "./model.js";
import type { Stage } from "./stage.js";
import { nameOf, overlap } from "./words.js";

/** A successor's deletion overtook its creation, so nothing has said that this one was replaced. */
function isReplacedUnannounced(records: Stage["records"], { uid, last }: Life) {
  const { current, deletedAt } = records.get(last.key) ?? {};
  return !deletedAt && uid !== undefined && uid === current?.uid;
}

/** A VM or a managed group that the process must have seen. A tag that a live cluster of its project has too is not the cluster's own. */
function occupantOf({ model, history, groups, touchedAt, records }: Stage, knowledge: Knowledge, life: Life) {
  const { project, network, tags } = life.last;
  const mayLive = (other: Life) =>
    !other.ended ||
    (other.deletedAt ?? 0) >= knowledge.startedAt ||
    !model.isKnownBy(other.last.key, knowledge.startedAt) ||
    isReplacedUnannounced(records, other);
  const others = model.lives
    .filter((other) => other !== life && other.last.project === project && mayLive(other))
    .flatMap(({ specs }) => specs);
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
  if (lives.some((life) => isReplacedUnannounced(stage.records, life))) return;
  const occupants = lives.map((life) => occupantOf(stage, knowledge, life));
  if (occupants.every(Boolean))
    stage.fail("occupied", `${path} was deleted while ${occupants[0]} occupied ${actor}`);
}
