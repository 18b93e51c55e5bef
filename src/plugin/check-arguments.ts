import { UsageError } from '../support/errors.ts'
import { type Fields, isFields } from '../support/narrow.ts'
import { oneLine } from '../support/text.ts'
import { type Arguments, type Parameter, TOOLS, type ToolDefinition, type ToolName } from './definitions.ts'

/** Models send null or an empty string for an argument that they mean to leave out. */
const isAbsent = (value: unknown): boolean => value === undefined || value === null || value === ''

/** Undefined if the value fits; otherwise what it should have been. */
function expectation({ type, enum: choices, minimum = -Infinity }: Parameter, value: unknown): string | undefined {
  if (choices) return choices.some((choice) => choice === value) ? undefined : `one of ${choices.join(', ')}`
  if (type === 'array') {
    const fits = Array.isArray(value) && value.length > 0 && value.every((item) => typeof item === 'string')
    return fits ? undefined : 'a list of one or more strings'
  }
  if (type === 'integer')
    return Number.isSafeInteger(value) && Number(value) >= minimum ? undefined : `a whole number from ${minimum}`
  return typeof value === type ? undefined : `a ${type}`
}

/** OpenCode 1 checks nothing, so every call is checked here. */
export function checkArguments<Name extends ToolName>(name: Name, input: unknown): Arguments<Name> {
  const { parameters, required = [] }: ToolDefinition = TOOLS[name]
  if (!isAbsent(input) && !isFields(input)) throw new UsageError(`${name} takes an object of arguments.`)
  const given: Fields = Object.fromEntries(Object.entries(input ?? {}).filter(([, value]) => !isAbsent(value)))

  for (const [key, value] of Object.entries(given)) {
    const parameter = Object.hasOwn(parameters, key) ? parameters[key] : undefined
    if (!parameter) {
      throw new UsageError(
        `${name} has no argument "${oneLine(key, 40)}"; it takes ${Object.keys(parameters).join(', ') || 'none'}.`,
      )
    }
    const expected = expectation(parameter, value)
    if (expected) throw new UsageError(`${key} must be ${expected}, not ${oneLine(JSON.stringify(value), 60)}.`)
  }
  const missing = required.find((key) => !(key in given))
  if (missing) throw new UsageError(`${name} needs ${missing}.`)
  return given as Arguments<Name>
}
