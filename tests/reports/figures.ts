import { databaseReport } from '../../src/reports/database/database.ts'

/** A report without the figures that can change while the sessions do not. */
export const steady = ({ machine, diskFreeBytes, processes, walBytes, fileBytes, ...rest }) => rest

export const figures = async (store) => steady(await databaseReport({ store }))
