import { InputError } from "../../errors.js";

/** The image with its registry spelled out, or replaced. Its tag and digest are kept. */
export function imageIn(overwriteRegistry: string | undefined, image: string): string {
  const parts = image.split("/");
  if (parts.includes("") || /\s/.test(image)) {
    throw new InputError("must be an image name like quay.io/kubermatic/api");
  }
  const [first = "", ...rest] = parts;
  const hasRegistry = rest.length > 0 && (/[.:]/.test(first) || first === "localhost");
  const path = hasRegistry ? rest : [...(rest.length === 0 ? ["library"] : []), ...parts];
  return [overwriteRegistry || (hasRegistry ? first : "docker.io"), ...path].join("/");
}
