/** Tells versions of a text apart. zlib is loaded on first use, which spares most starts a millisecond. */
export function checksum(data: string | Uint8Array): number {
  return process.getBuiltinModule('node:zlib').crc32(data)
}
