import type { ParseArgsOptionsConfig } from 'node:util'
import { UsageError } from '../support/errors.ts'
import type { Task } from '../support/task.ts'

export interface Option {
  /** The value's name in the help, such as `DIR`. Without one the option is a switch. */
  value?: string
  /** All the values that it may take. */
  choices?: readonly string[]
  /** It may be given several times, and its value is the list. */
  multiple?: true
  short?: string
  help: string
}

export type Options = Record<string, Option>

type ValueOf<One> = One extends { choices: readonly (infer Choice)[] }
  ? Choice
  : One extends { multiple: true }
    ? string[]
    : One extends { value: string }
      ? string
      : boolean
export type Values<Declared extends Options> = { [Name in keyof Declared]?: ValueOf<Declared[Name]> }

export interface Invocation<Declared extends Options = Options> {
  args: string[]
  options: Values<Declared>
  /** The store's path. The file may not exist. */
  readonly store: string
  json: boolean
  /** Shows progress on a terminal's stderr. */
  task: Task
  /** Writes `value` under `--json`, and otherwise the text. A command with the `raw` option has secrets masked in both. */
  output(value: unknown, text: () => string): void
}

export interface Command<Declared extends Options = Options> {
  /** What follows `opencode-session`, one entry for each form. */
  usage: string[]
  summary: string
  /** The fewest and the most arguments; none by default. */
  arity?: [number, number]
  options: Declared
  /** A refusal is a thrown `UserError`. It may also set `process.exitCode`. */
  run(invocation: Invocation<Declared>): void | Promise<void>
}

export function defineCommand<const Declared extends Options>(command: Command<Declared>): Command<Declared> {
  return command
}

export const COMMON_OPTIONS = {
  db: { value: 'FILE', help: "Use this store instead of OpenCode's own" },
  json: { help: 'Print the result as JSON' },
  help: { short: 'h', help: 'Show this help' },
} as const satisfies Options

export const RAW_OPTION = { raw: { help: 'Leave keys, tokens and passwords unmasked' } } as const satisfies Options

export const AS_OF_OPTION = {
  'as-of': { value: 'WHEN', help: 'Take a backup folder as it was then' },
} as const satisfies Options

export function takesValue({ value, choices }: Option): boolean {
  return value !== undefined || choices !== undefined
}

export function parserOptions(options: Options): ParseArgsOptionsConfig {
  return Object.fromEntries(
    Object.entries(options).map(([name, option]) => [
      name,
      {
        type: takesValue(option) ? 'string' : 'boolean',
        multiple: option.multiple === true,
        ...(option.short ? { short: option.short } : {}),
      },
    ]),
  )
}

export function parseCount(option: string, typed: string | undefined, fallback: number, least = 1): number {
  if (typed === undefined) return fallback
  if (/^\d{1,15}$/.test(typed.trim()) && Number(typed) >= least) return Number(typed)
  throw new UsageError(`--${option} takes a whole number from ${least}, not "${typed}".`)
}
