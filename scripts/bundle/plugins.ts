import { createRequire } from "node:module";
import { dirname } from "node:path";
import type { Plugin } from "esbuild";

const require = createRequire(import.meta.url);

/** The package exports its generated client only through an index that loads everything else too. */
export const firestoreClientOnly: Plugin = {
  name: "firestore-client-only",
  setup(build) {
    const index = require.resolve("@google-cloud/firestore");
    build.onLoad({ filter: /firestore[\\/]build[\\/]src[\\/]index\.js$/ }, () => ({
      contents: 'exports.Firestore = { v1: require("./v1/firestore_client.js") };',
      resolveDir: dirname(index),
    }));
  },
};

/** google-gax brings a second, slightly older copy of the auth library. */
export const oneAuthLibrary: Plugin = {
  name: "one-auth-library",
  setup(build) {
    build.onResolve({ filter: /^google-auth-library$/ }, ({ path }) => ({ path: require.resolve(path) }));
  },
};
