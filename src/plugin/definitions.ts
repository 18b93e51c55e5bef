// What the plugin tells the host about itself. Every request to a model pays for these words, so they are few.

export const COMMAND = {
  name: 'list_sessions',
  description: 'Archive, restore, find and export sessions (--text lists them here; setup checks the window)',
}

export const NAMESPACE = { name: 'session_archive', description: 'Past OpenCode sessions.' }

export interface Parameter {
  type: 'string' | 'integer' | 'boolean' | 'array'
  description?: string
  enum?: readonly string[]
  minimum?: number
  items?: { type: 'string' }
}

export interface ToolDefinition {
  description: string
  parameters: Record<string, Parameter>
  required?: readonly string[]
}

const string = { type: 'string' } as const
const boolean = { type: 'boolean' } as const
const limit = { type: 'integer', minimum: 1 } as const
const scope = { type: 'string', enum: ['project', 'all'] } as const
const since = { type: 'string', description: '7d or 2027-01-31' } as const
const session_ids = { type: 'array', items: string } as const

export const TOOLS = {
  list_sessions: {
    description: 'List sessions, newest first. search matches title, id or directory.',
    parameters: {
      archived: { type: 'string', enum: ['active', 'only', 'all'] },
      search: string,
      directory: string,
      tag: string,
      since,
      limit,
      scope,
      cursor: string,
    },
  },
  list_archived: {
    description: 'List archived sessions.',
    parameters: { search: string, limit, scope, cursor: string },
  },
  archive: {
    description: 'Archive sessions by exact id.',
    parameters: { session_ids },
    required: ['session_ids'],
  },
  unarchive: {
    description: 'Restore archived sessions by exact id.',
    parameters: { session_ids },
    required: ['session_ids'],
  },
  tag: {
    description: 'Tag sessions.',
    parameters: { session_ids, add: string, remove: string },
    required: ['session_ids'],
  },
  read_transcript: {
    description:
      "Read a session's messages in order, by id or title search, or around a message or part id. cursor -10 gives the last ten.",
    parameters: { session_id: string, search: string, around: string, limit, scope, cursor: string },
  },
  search: {
    description:
      'Find what was said or run in past sessions; start here. Takes words, a question or a "phrase". exact needs every word. session_id greps one session; file keeps sessions that touched it.',
    parameters: {
      query: string,
      session_id: string,
      exact: boolean,
      regex: boolean,
      tool_output: boolean,
      file: string,
      role: { type: 'string', enum: ['user', 'assistant', 'shell', 'compaction'] },
      tool: string,
      model: string,
      tag: string,
      since,
      until: string,
      limit,
      scope,
      cursor: string,
    },
  },
  blame: {
    description: 'Which sessions changed a file, or wrote path:LINE[-END], with prompt and diff.',
    parameters: { path: string, scope, cursor: string },
    required: ['path'],
  },
  read_session: {
    description: 'Have a model answer sub_prompt from one whole session. Use when it is too long to read.',
    parameters: { session_id: string, sub_prompt: string, cursor: string },
    required: ['session_id', 'sub_prompt'],
  },
  inspect: {
    description: "A session's figures, todos, files and sub-agents, or a timeline of its part ids.",
    parameters: { session_id: string, view: { type: 'string', enum: ['summary', 'timeline'] }, cursor: string },
    required: ['session_id'],
  },
  get_part: {
    description: 'One part or message in full, by id. dereference_output_path reads output that was moved to a file.',
    parameters: { id: string, offset: { type: 'integer', minimum: 0 }, dereference_output_path: boolean },
    required: ['id'],
  },
  usage: {
    description: 'Cost and tokens.',
    parameters: {
      by: { type: 'string', enum: ['day', 'week', 'month', 'project', 'session', 'model', 'agent'] },
      since,
      scope,
      cursor: string,
    },
  },
  health: {
    description: 'State of the session store and search index.',
    parameters: { scope },
  },
} as const satisfies Record<string, ToolDefinition>

export type ToolName = keyof typeof TOOLS

export const TOOL_NAMES = Object.keys(TOOLS) as ToolName[]

/** The name that permission rules use, and under OpenCode 1 the model too. */
export const fullName = (name: ToolName): string => `${NAMESPACE.name}_${name}`

export function inputSchema(name: ToolName): object {
  const { parameters, required }: ToolDefinition = TOOLS[name]
  return { type: 'object', properties: parameters, ...(required ? { required } : {}) }
}

type ValueOf<One> = One extends { enum: readonly (infer Choice)[] }
  ? Choice
  : One extends { type: keyof JsonTypes }
    ? JsonTypes[One['type']]
    : never
type JsonTypes = { string: string; integer: number; boolean: boolean; array: string[] }
type ParametersOf<Name extends ToolName> = (typeof TOOLS)[Name]['parameters']
type RequiredOf<Name extends ToolName> = (typeof TOOLS)[Name] extends { required: readonly (infer Key)[] } ? Key : never

/** A tool's arguments once they are checked. */
export type Arguments<Name extends ToolName> = {
  [Key in keyof ParametersOf<Name>]?: ValueOf<ParametersOf<Name>[Key]>
} & {
  [Key in keyof ParametersOf<Name> & RequiredOf<Name>]: ValueOf<ParametersOf<Name>[Key]>
}
