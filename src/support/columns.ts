/** How many cells of a fixed-width display a text takes. */
export type Width = (text: string) => number

/** One line for each row, in aligned columns. Cells must be printable single lines. */
export function alignRows(
  rows: readonly (readonly string[])[],
  rightAligned: readonly number[],
  widthOf: Width,
): string[] {
  const needsWidth = (row: readonly string[], column: number): boolean =>
    column < row.length - 1 || rightAligned.includes(column)
  const measured = rows.map((row) =>
    row.map((cell, column) => ({ cell, width: needsWidth(row, column) ? widthOf(cell) : 0 })),
  )
  const widths: number[] = []
  for (const row of measured)
    for (const [column, { width }] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, width)

  return measured.map((row) =>
    row
      .map(({ cell, width }, column) => {
        const gap = ' '.repeat((widths[column] ?? 0) - width)
        return rightAligned.includes(column) ? gap + cell : cell + gap
      })
      .join('  ')
      .trimEnd(),
  )
}
