import { availableParallelism } from "node:os";
import { Command, InvalidArgumentError } from "commander";
import { describeFailure, simulate } from "./simulate.js";

function positive(text: string) {
  if (!/^[1-9]\d{0,8}$/.test(text))
    throw new InvalidArgumentError("It must be a whole number from 1 to 999999999.");
  return Number(text);
}

const { trace, ...options } = new Command("npm run simulate --")
  .description("Plays seeded histories of faults against the real handlers, and checks the invariants.")
  .option("--count <number>", "how many histories", positive, 100_000)
  .option("--seed <number>", "the first history's seed; the others follow it", positive, 1)
  .option("--workers <number>", "how many threads", positive, availableParallelism())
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
