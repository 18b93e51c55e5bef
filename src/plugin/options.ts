import { UserError } from '../support/errors.ts'
import { DAY } from '../support/format.ts'
import { fields } from '../support/narrow.ts'
import { parseAge } from '../support/when.ts'

export interface PluginOptions {
  /** `provider/model`. Without it, the calling session's own, so that history goes to no provider the user did not pick. */
  model: string | undefined
  temperature: number
  perMessageTruncationLength: number
}

function refuse(name: string, value: unknown, expected: string): never {
  throw new UserError(`The plugin option ${name} is ${JSON.stringify(value)}; set it to ${expected} in opencode.json.`)
}

/** People quote numbers in config files as often as not. */
function numeric(value: unknown): number {
  return typeof value === 'number' || (typeof value === 'string' && value.trim() !== '') ? Number(value) : Number.NaN
}

export function readOptions(options: unknown): PluginOptions {
  const given = fields(options)
  const model = typeof given.model === 'string' ? given.model.trim() || undefined : (given.model ?? undefined)
  const temperature = numeric(given.temperature ?? 0.3)
  const length = numeric(given.perMessageTruncationLength ?? 5000)

  if (model !== undefined && (typeof model !== 'string' || !/^[^/]+\/.+/.test(model)))
    refuse('model', model, '"provider/model"')
  if (!(temperature >= 0 && temperature <= 2)) refuse('temperature', given.temperature, 'a number from 0 to 2')
  if (!Number.isSafeInteger(length) || length < 1) {
    refuse('perMessageTruncationLength', given.perMessageTruncationLength, 'a whole number from 1')
  }
  return { model, temperature, perMessageTruncationLength: length }
}

/** In milliseconds; undefined where it is off. It is read apart, so that a bad value stops nothing else. */
export function autoArchiveAge(options: unknown): number | undefined {
  const given = fields(options).autoArchiveAfter ?? false
  if (given === false) return undefined
  const age = typeof given === 'string' ? parseAge(given) : undefined
  if (age === undefined || age < DAY) refuse('autoArchiveAfter', given, 'an age of a day or more, such as "90d",')
  return age
}
