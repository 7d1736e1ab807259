import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Many tests wait on another process, so even two cores are worth three workers.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    // Generous, because these only catch hangs: speed is the benchmarks' business.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    env: { METADATA_SERVER_DETECTION: "none" },
  },
});
