import { isDeepStrictEqual } from "node:util";
import { InputError } from "../../errors.js";
import { deepCopy, type Fields } from "../fields.js";
import { type KubernetesObject, type Resource, resourcesOf } from "../objects.js";
import { EXTERNAL_FROM, minorOf, type VersionOption } from "../version.js";
import { editFlags, wrappedWarning } from "./command-line.js";
import { type Component, componentsFor, type Policy } from "./components.js";
import type { Word } from "./flags.js";
import { REMOVED_FROM } from "./gates.js";

export interface EnsureOptions extends VersionOption {
  /** From 1.31, stops kube-controller-manager allocating pod ranges. Something else must, or nodes get none. */
  ccmAllocatesNodeCidrs?: boolean;
  /** From 1.29 to 1.33, turns the VolumeAttributesClass gate and API on. */
  volumeAttributesClass?: boolean;
}

export interface Ensured<Result> {
  result: Result;
  changed: boolean;
  /** What could not be done, or needs a look. */
  warnings: string[];
}

const VOLUME_ATTRIBUTES_STABLE_FROM = 34;

function policyOf(options: EnsureOptions, warnings: string[]): Policy {
  const minor = minorOf(options);
  const { ccmAllocatesNodeCidrs = false, volumeAttributesClass = false } = options;
  if (volumeAttributesClass && minor < EXTERNAL_FROM) {
    throw new InputError(`VolumeAttributesClass does not exist before Kubernetes 1.${EXTERNAL_FROM}`);
  }
  if (ccmAllocatesNodeCidrs && minor < REMOVED_FROM) {
    warnings.push(
      `allocating node ranges in the cloud-controller-manager applies only from 1.${REMOVED_FROM}`,
    );
  }
  return {
    minor,
    ccmAllocatesNodeCidrs: ccmAllocatesNodeCidrs && minor >= REMOVED_FROM,
    volumeAttributesClass: volumeAttributesClass && minor < VOLUME_ATTRIBUTES_STABLE_FROM,
  };
}

function editContainer(container: Fields, { name, flags }: Component, warn: (message: string) => void): void {
  const wordsIn = (field: string): Word[] => container.texts(field).map((text) => ({ text }));
  const [command, args] = [wordsIn("command"), wordsIn("args")];
  const edited = editFlags([...command, ...args], name, (words) => flags(words, warn));
  if (!edited) {
    warn(wrappedWarning(name));
    return;
  }
  // New flags go last. They never start a `command`, which would replace the image's entry point.
  const inCommand = new Set(command.length > 0 && args.length === 0 ? edited : command);
  for (const field of ["command", "args"]) {
    const texts = edited
      .filter((word) => inCommand.has(word) === (field === "command"))
      .map(({ text }) => text);
    if (!isDeepStrictEqual(texts, container.texts(field))) container.value[field] = texts;
  }
}

function ensureDeployment(deployment: Resource, component: Component, resources: Resource[]): string[] {
  const warnings: string[] = [];
  const warn = (message: string): void => void warnings.push(`${deployment.title}: ${message}`);
  const containers = deployment.at("spec", "template", "spec").list("containers");
  const named = (name: string): Fields | undefined => containers.find((found) => found.text("name") === name);
  // Gardener calls one container gcp-cloud-controller-manager.
  const container = named(component.name) ?? named(`gcp-${component.name}`);
  if (container) editContainer(container, component, warn);
  else warn(`has no container named ${component.name}, so no flags, variables or mounts were set`);
  for (const edit of component.pod) edit({ deployment, container, resources, warn });
  return warnings;
}

/** Edits the resources themselves, and returns the warnings. */
export function ensureInPlace(resources: Resource[], options: EnsureOptions): string[] {
  const warnings: string[] = [];
  for (const component of componentsFor(policyOf(options, warnings))) {
    const deployments = resources.filter(
      ({ kind, name }) => kind === "Deployment" && name === component.name,
    );
    if (deployments.length === 0 && component.expected) {
      warnings.push(`the input has no Deployment named ${component.name}; skipped`);
    }
    for (const deployment of deployments)
      warnings.push(...ensureDeployment(deployment, component, resources));
  }
  return warnings;
}

/** Prepares control-plane Deployments for Google Cloud. Returns a copy of every object, in order. */
export function ensureControlPlane<Item extends KubernetesObject>(
  objects: readonly Item[],
  options: EnsureOptions,
): Ensured<Item[]> {
  const result = objects.map(deepCopy);
  const warnings = ensureInPlace(resourcesOf(result), options);
  return { result, changed: !isDeepStrictEqual(result, objects.map(deepCopy)), warnings };
}
