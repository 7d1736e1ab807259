const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Aborts on the first signal, so that the caller can clean up. The handlers stay, since npm repeats a Ctrl-C. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of SIGNALS) process.on(name, () => controller.abort(new Error(`interrupted by ${name}`)));
  // After a hang-up there is no terminal to write to.
  process.stderr.on("error", () => {});
  return controller.signal;
}
