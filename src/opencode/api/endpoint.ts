import { join } from 'node:path'
import { fs } from '../../support/builtins.ts'
import { fields, number, optionalText, parseJson, text } from '../../support/narrow.ts'
import { stateHome } from '../../support/paths.ts'
import { hostProcesses, inspect, loopbackPorts, writesTo } from '../../support/processes.ts'

export interface Endpoint {
  url: string
  pid: number
  user: string
  password: string | null
}

const LOOPBACK_URL = /^http:\/\/(127\.0\.0\.1|localhost|\[::1\]):\d+\/?$/

/** Loopback addresses of processes that provably write to this very store: the registered service first. */
export function* endpointsServing(storePath: string): Generator<Endpoint> {
  const services = registeredServices().filter(({ url, pid }) => LOOPBACK_URL.test(url) && writesTo(pid, storePath))
  yield* services

  const { OPENCODE_PASSWORD, OPENCODE_SERVER_PASSWORD, OPENCODE_SERVER_USERNAME } = process.env
  const login = {
    user: OPENCODE_SERVER_USERNAME || 'opencode',
    password: OPENCODE_PASSWORD || OPENCODE_SERVER_PASSWORD || null,
  }
  for (const pid of hostProcesses(storePath) ?? []) {
    if (services.some((service) => service.pid === pid)) continue
    for (const port of loopbackPorts(pid)) yield { url: `http://127.0.0.1:${port}`, pid, ...login }
  }
}

function registeredServices(): Endpoint[] {
  const folder = join(stateHome(), 'opencode')
  return (inspect(() => fs.readdirSync(folder)) ?? [])
    .filter((name) => /^service(-.+)?\.json$/.test(name))
    .map((name) => fields(parseJson(inspect(() => fs.readFileSync(join(folder, name), 'utf8')))))
    .map(({ url, pid, password }) => ({
      url: text(url),
      pid: number(pid),
      user: 'opencode',
      password: optionalText(password),
    }))
}

export interface Call {
  method?: string
  body?: unknown
  timeout?: number
}

const TIMEOUT_MS = 3000

/** The reply's JSON; null if it has none. Undefined if the host refuses, fails or does not answer in time. */
function callHost({ url, user, password }: Endpoint, path: string, call: Call = {}): Promise<unknown> {
  // node:http loads in a fraction of the time that fetch takes.
  const http = process.getBuiltinModule('node:http')
  return new Promise((resolve) => {
    const options = {
      method: call.method ?? 'GET',
      auth: password === null ? null : `${user}:${password}`,
      headers: { 'content-type': 'application/json' },
      signal: AbortSignal.timeout(call.timeout ?? TIMEOUT_MS),
    }
    const request = http.request(new URL(path, url), options, (response) => {
      const succeeded = (response.statusCode ?? 500) < 300
      process
        .getBuiltinModule('node:stream/consumers')
        .text(response)
        .then(
          (body) => resolve(succeeded ? (parseJson(body) ?? null) : undefined),
          () => resolve(undefined),
        )
    })
    request.on('error', () => resolve(undefined))
    request.end(call.body === undefined ? undefined : JSON.stringify(call.body))
  })
}

/** `optional` marks a question that a sound host may refuse. */
export type Ask = (path: string, call?: Call & { optional?: true }) => Promise<unknown>

/** A hung host costs a batch one time-out, not one for each session. */
export function askUntilItFails(endpoint: Endpoint): Ask {
  let failed = false
  return async (path, call) => {
    const reply = failed ? undefined : await callHost(endpoint, path, call)
    failed ||= reply === undefined && !call?.optional
    return reply
  }
}
