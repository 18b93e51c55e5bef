#!/bin/sh
# Runs the window's tests on GTK 4.22, which Arch has. It needs micromamba, and passes its arguments to vitest.
set -eu
cd "$(dirname "$0")/.."
command -v micromamba >/dev/null || { echo 'micromamba was not found; install it to test on GTK 4.22.' >&2; exit 1; }
node scripts/set-up.mjs tests

gtk=$PWD/node_modules/.gtk-4.22
[ -e "$gtk/lib/girepository-1.0/Gtk-4.0.typelib" ] ||
  micromamba create --yes --quiet --prefix "$gtk" --override-channels --channel conda-forge \
    gtk4=4.22 gobject-introspection adwaita-icon-theme librsvg
# Conda ships GTK's settings uncompiled, and the file chooser aborts on those of an older GTK.
"$gtk/bin/glib-compile-schemas" "$gtk/share/glib-2.0/schemas"

# Only the window gets these libraries: the tools that drive it keep the system's.
cat >"$gtk/run" <<END
#!/bin/sh
export LD_LIBRARY_PATH="$gtk/lib" GI_TYPELIB_PATH="$gtk/lib/girepository-1.0"
export XDG_DATA_DIRS="$gtk/share:/usr/share" FONTCONFIG_FILE=/etc/fonts/fonts.conf
exec "$PWD/node_modules/.bin/node" "\$@"
END
printf '#!/bin/sh\nexec "%s/run" "%s/bin/session-list-popup.mjs" "$@"\n' "$gtk" "$PWD" >"$gtk/session-list-popup"
chmod +x "$gtk/run" "$gtk/session-list-popup"

minor=$("$gtk/run" -p "require('node-gtk').require('Gtk', '4.0').getMinorVersion().toString()")
[ "$minor" = 22 ] || { echo "The window would load GTK 4.$minor, not 4.22." >&2; exit 1; }

[ $# -gt 0 ] || set -- tests/popup
SESSION_POPUP=$gtk/session-list-popup PATH=$PWD/node_modules/.bin:$PATH exec vitest run "$@"
