import { COMMON_OPTIONS, type Command, type Options } from './command.ts'
import { COMMAND_GROUPS, loadCommand } from './commands.ts'
import { alignColumns } from './table.ts'

const usageLines = ({ usage }: Command): string[] => usage.map((form) => `opencode-session ${form}`)

function optionLines(options: Options): string[] {
  const rows = Object.entries(options).map(([name, { short, value, choices, help }]) => [
    `  ${short ? `-${short}, ` : ''}--${name} ${choices?.join('|') ?? value ?? ''}`,
    help,
  ])
  return alignColumns(rows)
}

export function commandHelp(command: Command): string {
  return [
    ...usageLines(command),
    '',
    command.summary,
    '',
    ...optionLines({ ...command.options, ...COMMON_OPTIONS }),
  ].join('\n')
}

async function groupLines([title, names]: [string, string[]]): Promise<string[]> {
  const commands = await Promise.all(names.map(loadCommand))
  return [
    title,
    ...commands.flatMap((command) => [...usageLines(command), `    ${command.summary}`]).map((line) => `  ${line}`),
    '',
  ]
}

const FIRST_STEPS = [
  ['  opencode-session', 'List your sessions'],
  ['  opencode-session -s "what you remember"', 'Find one'],
  ['  opencode-session ID', 'Read it'],
  ['  opencode-session resume ID', 'Carry on in OpenCode'],
  ['  opencode-session backup --to DIR', 'Keep them all safe'],
]

export async function overallHelp(): Promise<string> {
  return [
    'Find, read, continue and look after your OpenCode sessions.',
    '',
    'Start with these',
    ...alignColumns(FIRST_STEPS),
    '',
    ...(await Promise.all(Object.entries(COMMAND_GROUPS).map(groupLines))).flat(),
    'Every form takes these. `opencode-session COMMAND --help` has the rest.',
    ...optionLines(COMMON_OPTIONS),
    '',
    'Exit status: 0 done, 1 refused or failed, 2 wrong usage.',
  ].join('\n')
}
