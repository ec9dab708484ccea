#!/bin/sh
# Adds this folder's program to the desktop's menu: yours, or with /usr/local/share as argument, everyone's.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
share=${1:-${XDG_DATA_HOME:-$HOME/.local/share}}
mkdir -p "$share/applications" "$share/icons/hicolor/scalable/apps"
cp -f "$here/lionworkbench.svg" "$share/icons/hicolor/scalable/apps/"
# A desktop entry escapes its command twice: as a quoted argument, and as a string.
program=$(printf '%s' "$here/lionworkbench-gui" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
{
    grep -v '^Exec=' "$here/lionworkbench.desktop"
    printf 'Exec="%s" %%f\n' "$program"
} > "$share/applications/lionworkbench.desktop"
echo "LION Workbench is in the menu. To remove it, delete $share/applications/lionworkbench.desktop."
