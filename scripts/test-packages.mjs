/** What the tests and benchmarks need beyond the window itself, each under its Debian name and its Arch name. */
const NAMES = /** @type {const} */ ([
  // Real OpenCode, which would download ripgrep if it found none.
  ['git', 'git'],
  ['ripgrep', 'ripgrep'],
  // The other version control that OpenCode 2 knows.
  ['mercurial', 'mercurial'],
  // Displays, and the means to click, type and look.
  ['xvfb', 'xorg-server-xvfb'],
  ['xauth', 'xorg-xauth'],
  ['xdotool', 'xdotool'],
  ['xclip', 'xclip'],
  ['imagemagick', 'imagemagick'],
  ['sway', 'sway'],
  ['grim', 'grim'],
  ['wtype', 'wtype'],
  // Finding widgets by their accessible names.
  ['dbus', 'dbus'],
  ['at-spi2-core', 'at-spi2-core'],
  ['python3-gi', 'python-gobject'],
  ['gsettings-desktop-schemas', 'gsettings-desktop-schemas'],
  // Titles in every script.
  ['fonts-dejavu-core', 'ttf-dejavu'],
  ['fonts-cantarell', 'cantarell-fonts'],
  ['fonts-noto-cjk', 'noto-fonts-cjk'],
  ['fonts-noto-color-emoji', 'noto-fonts-emoji'],
  // The terminal UI, completions and the launcher entry.
  ['tmux', 'tmux'],
  ['zsh', 'zsh'],
  ['fish', 'fish'],
  ['desktop-file-utils', 'desktop-file-utils'],
  // Carrying a backup folder, reading one by hand, checking its timer, and the backup's baseline.
  ['rsync', 'rsync'],
  ['zstd', 'zstd'],
  ['jq', 'jq'],
  ['systemd', 'systemd'],
  ['restic', 'restic'],
  // Peak memory in the benchmarks.
  ['time', 'time'],
])

export const TO_TEST = { apt: NAMES.map(([apt]) => apt), pacman: NAMES.map(([, pacman]) => pacman) }
