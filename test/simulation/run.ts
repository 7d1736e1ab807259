import { availableParallelism } from "node:os";
import { Command } from "commander";
import { positiveInteger } from "../../cli/arguments.js";
import { describeFailure, simulate } from "./simulate.js";

const { trace, ...options } = new Command("npm run simulate --")
  .description("Plays seeded histories of faults against the real handlers, and checks the invariants.")
  .option("--count <number>", "how many histories", positiveInteger, 100_000)
  .option("--seed <number>", "the first history's seed; the others follow it", positiveInteger, 1)
  .option("--workers <number>", "how many threads", positiveInteger, availableParallelism())
  .option("--trace", "on a failure, print every call of the shrunk history")
  .parse()
  .opts<{ count: number; seed: number; workers: number; trace?: boolean }>();

const { played, counts, failure } = await simulate({
  ...options,
  onProgress: (done) => console.error(`${done} of ${options.count}`),
});

if (failure) {
  if (trace) console.log(failure.trace.join("\n"));
  console.log(describeFailure(failure));
  process.exitCode = 1;
} else {
  for (const [name, count] of Object.entries(counts)) console.log(`${String(count).padStart(9)}  ${name}`);
  const { user, system } = process.cpuUsage();
  const cost = `${process.uptime().toFixed(0)} s, ${((user + system) / 1000 / played).toFixed(1)} ms of CPU each`;
  console.log(`${played} histories from seed ${options.seed} broke no invariant (${cost}).`);
}
