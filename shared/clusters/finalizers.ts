import type { ClusterSpec } from "./spec.js";

export type RuleKind = "self" | "icmp" | "nodeport" | "pods";

export const ROUTES_FINALIZER = "cleanup-gcp-routes";
export const LOAD_BALANCERS_FINALIZER = "cleanup-gcp-firewall-load-balancers";

export function ruleFinalizer(kind: RuleKind): string {
  return `cleanup-gcp-firewall-${kind}`;
}

/** Finalizers for what Kubernetes makes. They are stored with the intent, as we never see those being made. */
export function standingFinalizers({ mode, firewall }: ClusterSpec): string[] {
  if (mode === "observe") return [];
  return firewall.cleanLoadBalancerRules ? [LOAD_BALANCERS_FINALIZER, ROUTES_FINALIZER] : [ROUTES_FINALIZER];
}
