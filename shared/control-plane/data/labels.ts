import { InputError } from "../../errors.js";
import type { Fields } from "../fields.js";
import { findResource, getResource, type Resource } from "../objects.js";

const MAX_LABEL_NAME_LENGTH = 63;

/** Stands for a Secret that does not exist yet, and is a legal label value. */
const NO_REVISION = "1-1";

function revisionOf(resource: Resource): string {
  return resource.at("metadata").text("resourceVersion");
}

/** Labels that change when a mounted object does, and so roll the pods. */
export function revisionLabels(
  named: (name: string) => Resource[],
  namespace: string,
  volumes: Fields[],
): Record<string, string> {
  const labels: Record<string, string> = {};
  for (const volume of volumes) {
    if (volume.has("secret")) {
      const name = volume.at("secret").required("secretName");
      const secret = findResource(named(name), "Secret", namespace, name);
      labels[`${name}-secret-revision`] = secret ? revisionOf(secret) : NO_REVISION;
    }
    if (volume.has("configMap")) {
      const name = volume.at("configMap").required("name");
      labels[`${name}-configmap-revision`] = revisionOf(
        getResource(named(name), "ConfigMap", namespace, name),
      );
    }
  }
  return labels;
}

/** The limit is on the name, not on a prefix such as `example.com/`. */
export function checkLabelNames(labels: Record<string, string>): void {
  const long = Object.keys(labels).find((key) => key.length - key.indexOf("/") - 1 > MAX_LABEL_NAME_LENGTH);
  if (long) throw new InputError(`the label name ${long} is over ${MAX_LABEL_NAME_LENGTH} characters`);
}
