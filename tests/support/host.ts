// Real OpenCode, 2.x or 1.x, offline, in a throwaway home, talking to a scripted model.
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { Readable } from 'node:stream'
import { REPO } from './home.ts'
import { type Api, dialects, type Json, type ListedSession, type Message } from './host-dialects.ts'
import {
  type Env,
  type Finished,
  freePort,
  type Generation,
  hostBinary,
  run,
  spawnTied,
  stopGroup,
  waitFor,
} from './host-process.ts'
import { makeRepository } from './host-project.ts'
import { type Model, startModel } from './model.ts'

export { type Generation, hostBinary, run, runBun, waitFor } from './host-process.ts'
export { makeRepository }

export const generations = ['v2', 'v1'] as const

export interface HostOptions {
  generation: Generation
  /** An earlier release of that generation, from `tests/hosts/older`, such as `1.15.3`. */
  release?: string
  /** Added to a bare environment. With `HOME`, the host lives there; without, in a home that `stop` removes. */
  env?: Env
  /** The project folder, and the server's working directory. By default a new git repository in the home. */
  directory?: string
  /** `true` loads this checkout; a string is any other plugin path or spec. */
  plugin?: boolean | string
  pluginOptions?: object
  /** Further top-level keys for `opencode.json`. */
  config?: object
  /** Registers a 2.x server as the background service, which is how other programs find it. */
  service?: boolean
  /** A store to start from. It is copied; to serve a file in place, set `OPENCODE_DB` in `env`. */
  store?: string
  /** Lets the host, and what it starts, install from the npm registry. */
  registry?: boolean
}

export interface Host extends AsyncDisposable {
  generation: Generation
  url: string
  pid: number
  home: string
  /** The host's environment. Give it to our programs and they find the same store and service. */
  env: Record<string, string>
  directory: string
  /** The path of the store that the host serves. */
  store: string
  model: Model
  /** Titled by default, since making a title costs a request to the model. `title: null` leaves it untitled. */
  createSession(options?: { title?: string | null; directory?: string }): Promise<string>
  /** Runs a whole turn and gives the text of the last reply. */
  prompt(id: string, text: string): Promise<string>
  /** Runs a slash command. On 1.x that always calls the model. */
  command(id: string, name: string, text?: string): Promise<void>
  /** Has the model call a tool (on 2.x in code mode), and gives what the model got back. */
  callTool(id: string, name: string, input?: unknown, namespace?: string): Promise<string>
  /** Oldest first. On 2.x it ends with the notes that still wait in the inbox. */
  messages(id: string): Promise<Message[]>
  /** The sessions that the host lists for a directory. */
  list(directory?: string): Promise<ListedSession[]>
  /** Settles once connected, with an array that fills with the host's events until it stops. */
  events(): Promise<Json[]>
  /** An authenticated request, for the project folder unless another is given. */
  request(method: string, path: string, body?: unknown, directory?: string): Promise<Response>
  api: Api
  /** Runs `opencode ...args`. On 2.x, commands that need a server use this one. */
  cli(args: string[], options?: { cwd?: string }): Promise<Finished>
  /** The arguments with which `cli` runs the binary, for callers that start it themselves. */
  cliArguments(args: string[]): string[]
  /** All that the server has printed, its log included. */
  output(): string
  /** `SIGKILL` imitates a crash. */
  stop(signal?: NodeJS.Signals): Promise<void>
}

const SERVER_COMMANDS = ['session', 'stats', 'api', 'run', 'models']

export async function startHost(options: HostOptions): Promise<Host> {
  const { generation } = options
  const dialect = dialects[generation]
  const binary = hostBinary(generation, options.release)
  const model = await startModel()
  const home = options.env?.HOME ?? mkdtempSync(join(tmpdir(), 'opencode-host-'))
  const env = offlineEnvironment(home, model, options)
  const directory = options.directory ?? makeRepository(join(home, 'project'))
  const store = resolve(env.XDG_DATA_HOME!, 'opencode', env.OPENCODE_DB ?? 'opencode.db')
  if (options.store) copyFileSync(options.store, withFolder(store))

  const plugin = options.plugin === true ? REPO : options.plugin || undefined
  const config = { model: 'mock/demo', ...dialect.config(model.url, plugin, options.pluginOptions), ...options.config }
  writeFileSync(withFolder(join(env.XDG_CONFIG_HOME!, 'opencode/opencode.json')), JSON.stringify(config, null, 2))

  const service = generation === 'v2' && options.service
  const port = await freePort()
  const url = `http://127.0.0.1:${port}`
  const serve = ['serve', '--print-logs', '--hostname', '127.0.0.1', '--port', String(port)]
  const server = spawnTied(binary, service ? [...serve, '--service'] : serve, { cwd: directory, env })
  let output = ''
  for (const stream of [server.stdout, server.stderr]) {
    stream.on('data', (chunk) => {
      output += chunk
    })
  }

  let password = env.OPENCODE_SERVER_PASSWORD
  const send = (method: string, path: string, body?: unknown, where = directory, signal?: AbortSignal) =>
    fetch(url + path, {
      method,
      signal,
      body: body === undefined ? undefined : JSON.stringify(body),
      headers: {
        authorization: `Basic ${btoa(`opencode:${password}`)}`,
        // A test that waits for the CLI would not notice that the server has closed an idle connection.
        connection: 'close',
        'content-type': 'application/json',
        'x-opencode-directory': encodeURIComponent(where),
      },
    })
  const apiIn =
    (where: string): Api =>
    async (method, path, body) => {
      const response = await send(method, path, body, where)
      const text = await response.text()
      if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${text}`)
      return text ? JSON.parse(text) : undefined
    }
  const api = apiIn(directory)

  async function isUp() {
    if (server.exitCode !== null) throw new Error(`OpenCode exited with ${server.exitCode}`)
    try {
      if (service)
        password = JSON.parse(readFileSync(join(env.XDG_STATE_HOME!, 'opencode/service.json'), 'utf8')).password
      // 1.x can accept a connection while it starts and then never answer it.
      return (await send('GET', dialect.healthPath, undefined, directory, AbortSignal.timeout(1000))).ok
    } catch {
      return false
    }
  }

  const host: Host = {
    generation,
    url,
    pid: server.pid!,
    home,
    env,
    directory,
    store,
    model,
    api,
    request: send,
    output: () => output,
    async createSession({ title = 'Test session', directory: where = directory } = {}) {
      await dialect.loaded(apiIn(where), !!plugin)
      return dialect.createSession(apiIn(where), title ?? undefined, where)
    },
    async prompt(id, text) {
      await dialect.prompt(api, id, text)
      return (await host.messages(id)).findLast((message) => message.type === 'assistant')?.text ?? ''
    },
    async command(id, name, text = '') {
      await dialect.command(api, id, name, text)
    },
    async callTool(id, name, input = {}, namespace = 'session_archive') {
      const call = dialect.toolCall(namespace, name, input)
      const earlier = model.requests.length
      model.queueFirst({ toolCalls: [call] })
      await dialect.prompt(api, id, 'Use the tool.')
      // The host may put a reminder after the result, as it does for the Plan agent.
      const answered = model.requests
        .slice(earlier + 1)
        .flatMap(({ messages }) => messages)
        .findLast(({ role }) => role === 'tool')
      if (!answered) throw new Error(`The model got no result from ${name}:\n${output}`)
      return answered.text
    },
    messages: (id) => dialect.messages(api, id),
    list: (where = directory) => dialect.list(apiIn(where), where),
    events: async () => collectEvents(await send('GET', dialect.eventPath)),
    cliArguments(args) {
      // Left to itself, the 2.x CLI would start a background service that outlives the test.
      const needsAddress = generation === 'v2' && !service && SERVER_COMMANDS.includes(args[0]!)
      return needsAddress ? [...args, '--server', url] : args
    },
    cli: (args, { cwd = directory } = {}) => run(binary, host.cliArguments(args), { cwd, env }),
    async stop(signal = 'SIGTERM') {
      await stopGroup(server, signal)
      await model.stop()
      if (!options.env?.HOME) rmSync(home, { recursive: true, force: true, maxRetries: 5 })
    },
    [Symbol.asyncDispose]: () => host.stop(),
  }

  try {
    await waitFor('OpenCode to start', isUp)
    await dialect.loaded(api, !!plugin)
    return host
  } catch (error) {
    await host.stop('SIGKILL')
    throw new Error(`OpenCode ${generation} did not start: ${error}\n${output}`, { cause: error })
  }
}

function offlineEnvironment(
  home: string,
  model: Model,
  { generation, env, registry }: HostOptions,
): Record<string, string> {
  const all: Env = {
    PATH: process.env.PATH,
    LANG: 'C.UTF-8',
    HOME: home,
    XDG_DATA_HOME: join(home, '.local/share'),
    XDG_CONFIG_HOME: join(home, '.config'),
    XDG_STATE_HOME: join(home, '.local/state'),
    XDG_CACHE_HOME: join(home, '.cache'),
    OPENCODE_SERVER_PASSWORD: generation === 'v2' ? 'test-password' : undefined,
    ...env,
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_FREE_MODELS: '1',
    ...(!registry && { npm_config_registry: model.url }),
  }
  return Object.fromEntries(Object.entries(all).filter((entry): entry is [string, string] => entry[1] !== undefined))
}

function withFolder(file: string): string {
  mkdirSync(dirname(file), { recursive: true })
  return file
}

async function collectEvents(response: Response): Promise<Json[]> {
  const events: Json[] = []
  createInterface(Readable.fromWeb(response.body!))
    .on('line', (line) => line.startsWith('data:') && events.push(JSON.parse(line.slice('data:'.length))))
    // The stream breaks off when the host stops.
    .on('error', () => {})
  await waitFor('the event stream to connect', () => events.length > 0)
  return events
}
