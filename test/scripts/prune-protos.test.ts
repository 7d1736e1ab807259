import { expect, it } from "vitest";
import { pruneProtos } from "../../scripts/bundle/prune-protos.js";

const message = (...types: string[]) => ({
  fields: Object.fromEntries(types.map((type) => [type, { type }])),
});
const service = (requestType: string, responseType: string) => ({
  methods: { Get: { requestType, responseType } },
});

const reachable = {
  Routes: service("Request", "Outer.Inner"),
  Request: message("string", "Request", "common.Status"),
  Outer: { ...message("Kind"), nested: { Inner: message() } },
  Kind: { values: { UNKNOWN: 0 } },
};
const root = {
  nested: {
    api: { nested: { ...reachable, Disks: service("Disk", "Disk"), Disk: message("other.Size") } },
    common: { nested: { Status: message(), Kind: message() } },
    other: { nested: { Size: message() } },
  },
};

it("keeps exactly what a service can reach, across scopes and cycles", () => {
  expect(pruneProtos(root, "api.Routes")).toEqual({
    nested: { api: { nested: reachable }, common: { nested: { Status: message() } } },
  });
});

it("stops the build when the service is not there", () => {
  expect(() => pruneProtos(root, "api.Gone")).toThrow("api.Gone is not in the descriptor");
});
