// The labels, tags and names that cluster managers give to what they make. Whole names are compared, never prefixes.
import type { Firewall } from "../ports/compute/api.js";
import { sameSet } from "../runtime/collections.js";
import type { Listed } from "./kind.js";

export type Manager =
  "kops" | "cluster-api" | "gardener" | "kubermatic" | "openshift" | "rancher" | "gke" | "none";

/** The cluster that a label, a tag or a name points to. */
export interface Naming {
  manager: Manager;
  /** The cluster's name, with dots as dashes. Empty when only the manager is known. */
  stem: string;
  /** People choose such names too, so it counts only for a cluster that is known to have this manager. */
  ordinary?: true;
  /** It is from a name of full length, for which kOps may have cut the stem and added its hash. */
  cut?: true;
}

type Pattern = [manager: Manager, pattern: RegExp, ordinary?: true];

/** Matched against `key=value`. */
const LABELS: Pattern[] = [
  ["gke", /^goog-k8s-cluster-name=(.+)$/],
  ["gke", /^goog-gke-(?:volume|node)=()/],
  ["kops", /^k8s-io-cluster-name=(.+)$/],
  ["gardener", /^k8s-cluster-name=(shoot-.+)$/],
  ["cluster-api", /^capg-cluster-(.+)=owned$/],
  ["openshift", /^kubernetes-io-cluster-(.+)=owned$/],
  ["none", /^(?:cluster-id-gke-io|k8s-cluster-name)=(.+)$/],
];

const TAGS: Pattern[] = [
  ["gke", /^(?:gke|gk3)-(.+)-[0-9a-f]{8}-node$/],
  ["gke", /^(?:gke|gk3)-()/],
  ["kops", /^(.+)-k8s-io-role-[a-z-]+$/],
  ["gardener", /^kubernetes-io-cluster-(.+)$/],
  ["kubermatic", /^system-cluster-(.+)$/],
  ["rancher", /^(.+)-internal-rancher-nodes$/],
];

/** Tags that say nothing by themselves, but are a cluster's once its manager is known. */
const ORDINARY_TAGS: Partial<Record<Manager, string[]>> = {
  "cluster-api": ["*", "*-control-plane", "*-node"],
  gardener: ["*"],
  kubermatic: ["kubernetes-cluster-*"],
  openshift: ["*-worker", "*-master", "*-control-plane", "*-bootstrap"],
};

/** What people tend to tag the nodes of a cluster that has no manager. */
const USUAL_TAGS = [
  "*",
  "*-node",
  "*-nodes",
  "*-worker",
  "*-master",
  "*-control-plane",
  "kubernetes-cluster-*",
];

const MAX_NAME_LENGTH = 63;
/** Every cut that kOps makes keeps at least this much of the stem. */
const KEPT_BY_KOPS = 16;

const KOPS_RULES = [
  "(?:node|master|cidr)-to-(?:node|master)",
  "pod-cidrs-to-(?:node|https-api)",
  "ssh-external-to-(?:node|master|bastion)",
  "bastion-to-(?:node|master)-ssh",
  "nodeport-external-to-node|kubernetes-master-https|https-api|lb-health-checks|kops-controller",
].join("|");

const GARDENER_RULES = "allow-(?:internal-access|external-access|health-checks)(?:-ipv6)?";

const RULE_NAMES: Pattern[] = [
  ["kops", new RegExp(`^(?:${KOPS_RULES})(?:-ipv6)?-(.+)$`)],
  ["cluster-api", /^allow-(.+)-(?:cluster|healthchecks)$/],
  ["gardener", new RegExp(`^(shoot--.+--.+)-${GARDENER_RULES}$`)],
  // Its first shoots had single dashes.
  ["gardener", new RegExp(`^(shoot-[^-].*)-${GARDENER_RULES}$`), true],
  ["kubermatic", /^firewall-(.+)-(?:self|icmp|nodeport)(?:-ipv6)?$/],
  // The installer ends a name with five random characters, none of them a vowel.
  ["openshift", /^(.+-[b-df-hj-np-tv-xz2-9]{5})-internal-(?:cluster|network)$/],
  [
    "openshift",
    /^(.+)-(?:api|health-checks|etcd|control-plane|bootstrap-in-ssh|internal-cluster|internal-network)$/,
    true,
  ],
];

const DISK_NAMES: Pattern[] = [
  ["kops", /^[a-z0-9]+-etcd-(?:main|events|cilium)-(.+)$/, true],
  // Kubernetes' own provisioner. A cluster that was given no name is called kubernetes.
  ["none", /^(?!kubernetes-dynamic-)(.+)-dynamic-pvc-[-0-9a-f]{36}$/],
];

const ROUTER_NAMES: Pattern[] = [["kops", /^nat-(.+)$/, true]];

/** The parts of an API server's load balancer, without the zone or region that some have in their names. */
const API_SERVER_NAMES: Pattern[] = [
  ["cluster-api", /^(.+)-(?:apiserver|api-internal)$/, true],
  ["openshift", /^(.+)-(?:api|api-internal|apiserver|cluster-ip|cluster-public-ip|master)$/, true],
  ["kops", /^(?:api|kops-controller)-(.+)$/, true],
];

/** `name` is the tag or resource name that the text is from. */
function matches(patterns: Pattern[], text: string, name: string = ""): Naming[] {
  return patterns
    .filter(([, pattern]) => pattern.test(text))
    .map(([manager, pattern, ordinary]) => ({
      manager,
      stem: pattern.exec(text)?.[1] ?? "",
      ...(ordinary && { ordinary }),
      ...(manager === "kops" && name.length === MAX_NAME_LENGTH && { cut: true }),
    }));
}

/** The first six base-32 digits of the 32-bit FNV-1a hash, which is what kOps appends to a name that it cuts. */
export function kopsHash(stem: string): string {
  const hash = Buffer.from(stem).reduce((sum, byte) => Math.imul(sum ^ byte, 0x01000193), 0x811c9dc5);
  return (hash >>> 2).toString(32).padStart(6, "0");
}

/** Two namings are of one cluster if they share one of these. kOps cuts a long stem differently in each name. */
export function spellingsOf({ stem, cut }: Naming): string[] {
  if (stem.length <= KEPT_BY_KOPS) return stem ? [stem] : [];
  const hashes = [kopsHash(stem), ...(cut ? [stem.slice(-6)] : [])];
  return [stem, ...hashes.map((hash) => `${stem.slice(0, KEPT_BY_KOPS)}…${hash}`)];
}

export function isSameName(one: Naming, other: Naming): boolean {
  return spellingsOf(one).some((spelling) => spellingsOf(other).includes(spelling));
}

export function labelled(labels: Record<string, string> = {}): Naming | undefined {
  const found = Object.entries(labels).flatMap(([key, value]) => matches(LABELS, `${key}=${value}`));
  return found.find(({ manager, stem }) => manager === "gke" && stem) ?? found.find(isGke) ?? found[0];
}

export function tagged(tag: string): Naming | undefined {
  return matches(TAGS, tag, tag)[0];
}

export function isGke(naming: Naming | undefined): boolean {
  return naming?.manager === "gke";
}

export function ordinaryTagsOf({ manager, stem }: Naming): string[] {
  return (ORDINARY_TAGS[manager] ?? []).map((shape) => shape.replace("*", stem));
}

export function usualTagsOf(clusterName: string): string[] {
  return USUAL_TAGS.map((shape) => shape.replace("*", clusterName));
}

/** Whether that manager gives that cluster this tag. */
export function isTagOf(naming: Naming, tag: string): boolean {
  const own = tagged(tag);
  return (own?.manager === naming.manager && isSameName(own, naming)) || ordinaryTagsOf(naming).includes(tag);
}

/** A rule has its manager's naming only if it also targets what the manager would. */
function ruleNamings({ name = "", targetTags = [] }: Firewall): Naming[] {
  return matches(RULE_NAMES, name, name).filter((naming) => {
    const { manager, stem } = naming;
    if (manager === "cluster-api") {
      const roles = name.endsWith("-cluster") ? ["control-plane", "node"] : ["control-plane"];
      return sameSet(
        targetTags,
        roles.map((role) => `${stem}-${role}`),
      );
    }
    return (
      (manager === "gardener" || targetTags.length > 0) && targetTags.every((tag) => isTagOf(naming, tag))
    );
  });
}

/** The clusters for which a manager would have given a resource this name. */
export function named({ kind, ref, resource }: Listed): Naming[] {
  if (kind.name === "firewalls") return ruleNamings(resource);
  if (kind.name === "disks") return matches(DISK_NAMES, ref.name, ref.name);
  if (kind.name === "routers") return matches(ROUTER_NAMES, ref.name, ref.name);
  const [, location] = ref.scope.split("/");
  const name = location
    ? ref.name.replace(`api-${location}-`, "api-").replace(new RegExp(`-${location}$`), "")
    : ref.name;
  return matches(API_SERVER_NAMES, name, ref.name);
}
