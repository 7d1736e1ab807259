// For `node --import`: makes importing any of Google's clients an error.
import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

if (isMainThread) register(import.meta.url);

export function resolve(specifier, context, next) {
  if (/^@google-cloud\/|^@grpc\/|^google-(gax|auth-library)/.test(specifier))
    throw new Error(`a Google client was loaded: ${specifier}`);
  return next(specifier, context);
}
