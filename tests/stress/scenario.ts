import type { Random } from '../bench/generate/random.ts'
import { CLI } from '../support/cli.ts'
import { type Env, run } from '../support/host-process.ts'

export interface Scenario {
  /** Runs it with a mount table of its own. */
  ownMounts?: boolean
  /** Runs in a process and a home of its own. Gives its figures, or throws. */
  run(random: Random): Promise<string>
}

/** One scenario for each generation of OpenCode. */
export function forEachGeneration(name: string, scenario: (generation, random: Random) => Promise<string>) {
  const entry = (generation) => [`${name}-${generation}`, { run: (random) => scenario(generation, random) }]
  return Object.fromEntries(['v2', 'v1'].map(entry)) as Record<string, Scenario>
}

/** The `--json` result of a command that must succeed. It leaves this process free to play the model. */
export async function command(args: string[], env: Env = process.env) {
  const { code, stdout, stderr } = await run(process.execPath, [CLI, ...args, '--json'], { env })
  if (code !== 0) throw new Error(`${args.join(' ')} exited with ${code}: ${stderr}`)
  return JSON.parse(stdout)
}
