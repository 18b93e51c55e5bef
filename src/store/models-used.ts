import { parseJson } from '../support/narrow.ts'
import { MESSAGE_LIMIT, parseModel } from './parse.ts'
import type { Store } from './store.ts'

const QUERIES = {
  v2: `SELECT DISTINCT data -> 'model' FROM session_message WHERE session_id = ? AND type = 'assistant'
       AND CASE WHEN octet_length(data) <= ${MESSAGE_LIMIT} THEN json_valid(data) END ORDER BY seq`,
  v1: `SELECT DISTINCT json_object('providerID', data ->> 'providerID', 'modelID', data ->> 'modelID') FROM message
       WHERE session_id = ? AND CASE WHEN octet_length(data) <= ${MESSAGE_LIMIT} THEN json_valid(data) END
       ORDER BY time_created, id`,
}

/** Every model that replied in a session, as `provider/model`, in order of first use. */
export function modelsUsed({ db, generation }: Store, sessionId: string): string[] {
  const models = db.column(QUERIES[generation], sessionId).map((model) => parseModel(parseJson(model)))
  return [...new Set(models)].filter((model) => model !== null)
}
