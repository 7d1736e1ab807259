import { type Resource, resourceOf } from "../../shared/control-plane/objects.js";
import { InputError } from "../../shared/errors.js";
import type { Located } from "../../shared/input/read-documents.js";

/** Refuses empty input, which is what a failed command at the head of a pipe leaves. */
export function resourcesIn(items: Located[]): Resource[] {
  if (items.length === 0) throw new InputError("the input holds no Kubernetes objects");
  return items.map(resourceOf);
}
