/** A table or column name, quoted. Values always go in as parameters. */
export function quote(name: string): string {
  return `"${name.replaceAll('"', '""')}"`
}

export function columnList(columns: readonly string[]): string {
  return columns.map(quote).join(', ')
}

/** The right side of `IN` for any number of values, bound as one `JSON.stringify(values)` parameter. */
export const JSON_LIST = '(SELECT value FROM json_each(?))'

/** A JSON column that may hold broken JSON, which would otherwise fail the whole query. */
export function validJson(column: string): string {
  return `CASE WHEN json_valid(${column}) THEN ${column} END`
}

/** A column on its way into `json_object` or the like, where one blob would fail the whole query. */
export function notBlob(column: string): string {
  return `CASE WHEN typeof(${column}) != 'blob' THEN ${column} END`
}

/** A row's stored size, which SQLite knows without reading the values. */
export function rowBytes(columns: readonly string[]): string {
  return columns.map((column) => `coalesce(octet_length(${quote(column)}), 0)`).join(' + ')
}
