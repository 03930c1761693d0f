// Loaded before dagcap, to write the process's peak memory, in kilobytes, to descriptor 3 as it ends.
if (require('node:worker_threads').isMainThread) {
  process.on('exit', () => require('node:fs').writeSync(3, String(process.resourceUsage().maxRSS)));
}
