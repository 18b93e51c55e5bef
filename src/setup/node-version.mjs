export const NEEDED_NODE = '22.18'

/** @param {string} version such as `v22.18.0` */
export function isSuitable(version) {
  const [major = 0, minor = 0] = version.replace('v', '').split('.').map(Number)
  return major > 23 || (major === 23 && minor >= 6) || (major === 22 && minor >= 18)
}
