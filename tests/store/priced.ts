import { copyFixture, idOf, sessionTable, sql } from '../support/stores.ts'

/** The scripted model is free, so each reply is given a price: $1.50 in "Alpha walrus" and its fork, $2 in "Beta". */
export function pricedFixture(release) {
  const store = copyFixture(release)
  const [sessions, beta] = [sessionTable(store), idOf(store, 'Beta')]
  const messages = sessions === 'session' ? 'message' : 'session_message'
  const price = `json_set(data, '$.cost', iif(session_id = ?, 2, 1.5))`
  sql(store, `UPDATE ${messages} SET data = ${price} WHERE data ->> '$.tokens.input' > 0`, beta)
  if (sql(store, `SELECT 1 FROM pragma_table_info(?) WHERE name = 'cost'`, sessions).length > 0) {
    const total = `SELECT total(data ->> 'cost') FROM ${messages} WHERE session_id = s.id`
    sql(store, `UPDATE ${sessions} AS s SET cost = (${total})`)
  }
  return { store, alpha: idOf(store, 'Alpha walrus'), beta }
}
