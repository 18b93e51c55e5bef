"""Answers each line on stdin with one line of JSON: what the window shows, as a screen reader is told it.

A line that names an item of an open menu also presses it. GTK 4.8 gives wrong positions for those, so the mouse cannot.
It speaks AT-SPI over D-Bus itself, asking for a whole level of the tree at once, which libatspi cannot.
"""
import json
import re
import sys

from gi.repository import Gio, GLib

ACCESSIBLE = "org.a11y.atspi.Accessible"
DESKTOP = ("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root")
IN_WINDOW = GLib.Variant("(u)", (1,))
SENSITIVE = 1 << 24
FOCUSED = 1 << 12
WIDEST_PADDING = 24

CHILDREN = (ACCESSIBLE, "GetChildren", None)
NAME = ("org.freedesktop.DBus.Properties", "Get", GLib.Variant("(ss)", (ACCESSIBLE, "Name")))
ROLE = (ACCESSIBLE, "GetRoleName", None)
STATE = (ACCESSIBLE, "GetState", None)
EXTENTS = ("org.a11y.atspi.Component", "GetExtents", IN_WINDOW)
RELATIONS = (ACCESSIBLE, "GetRelationSet", None)
TEXT = ("org.a11y.atspi.Text", "GetText", GLib.Variant("(ii)", (0, -1)))
LABELLED_BY = 2
PRESS = ("org.a11y.atspi.Action", "DoAction", GLib.Variant("(i)", (0,)))


def connect():
    session = Gio.bus_get_sync(Gio.BusType.SESSION)
    address = session.call_sync("org.a11y.Bus", "/org/a11y/bus", "org.a11y.Bus", "GetAddress", None, None, 0, -1)[0]
    flags = Gio.DBusConnectionFlags.AUTHENTICATION_CLIENT | Gio.DBusConnectionFlags.MESSAGE_BUS_CONNECTION
    return Gio.DBusConnection.new_for_address_sync(address, flags)


def ask(addresses, *questions):
    """For each address, the answers to the questions. One that has gone meanwhile answers None."""
    answers = {}

    def answered(_, result, key):
        try:
            answers[key] = bus.call_finish(result).unpack()[0]
        except GLib.Error:
            answers[key] = None

    for row, address in enumerate(addresses):
        for column, question in enumerate(questions):
            bus.call(*address, *question, None, 0, -1, None, answered, (row, column))
    while len(answers) < len(addresses) * len(questions):
        GLib.MainContext.default().iteration(True)
    return [[answers[row, column] for column in range(len(questions))] for row in range(len(addresses))]


def rows_in_sight(rows, extents):
    """A list view keeps some 200 rows, most of them scrolled out of it."""
    _, top, _, height = extents
    places = [place or (0, 0, 0, 0) for [place] in ask(rows, EXTENTS)]
    return [row for row, (_, y, _, tall) in zip(rows, places) if tall > 0 and top < y + tall and y < top + height]


def read_tree(level):
    tree = {}
    while level:
        answers = ask(level, CHILDREN, NAME, ROLE, STATE, EXTENTS)
        if any(None in answer for answer in answers):
            return None
        tree.update(zip(level, answers))
        for children, _, role, _, extents in answers:
            if role == "list":
                children[:] = rows_in_sight(children, extents)
        level = [child for children, *_ in answers for child in children]
    return tree


def label_of(address):
    """In GTK 4.22 an item of a menu has no name, only a label that it points to."""
    [[relations]] = ask([address], RELATIONS)
    return "".join(text or "" for [text] in ask(dict(relations or []).get(LABELLED_BY, []), TEXT))


def padding(tree, address):
    """GTK 4.22 leaves a box's padding out of the positions of all that is in it, so the room shows up at the far end."""
    children, _, role, _, box = tree[address]
    places = [tree[child][4] for child in children if tree[child][4][2] > 0]
    # GTK 4.8, whose positions are right, has no "generic" role.
    if not places or (role != "generic" and not (role == "dialog" and any(n[2] == "generic" for n in tree.values()))):
        return 0, 0

    def along(axis):
        before = min(place[axis] for place in places) - box[axis]
        after = box[axis] + box[axis + 2] - max(place[axis] + place[axis + 2] for place in places)
        return (after - before) // 2 if 0 < after - before <= 2 * WIDEST_PADDING else 0

    return along(0), along(1)


def describe(tree, address, window, in_menu, to_press, shift=(0, 0)):
    children, name, role, states, (x, y, width, height) = tree[address]
    x, y = x + shift[0], y + shift[1]
    # A tooltip repeats the name of its button, at a position that is not on the screen.
    if width <= 0 or height <= 0 or role in ("tooltip", "tool tip") or name == "GtkTooltipWindow":
        return
    # GTK has its own names for roles, and changed some after 4.8.
    role = {"push button": "button", "window": "frame"}.get(role, role)
    if "menu item" in role and not name:
        name = label_of(address)
    if in_menu and "menu item" in role and to_press and re.fullmatch(re.escape(to_press) + r"( \([\d,]+\))?", name):
        ask([address], PRESS)
    state = {"enabled": bool(states[0] & SENSITIVE), "focused": bool(states[0] & FOCUSED)}
    yield {"name": name, "role": role, "window": window, "x": x, "y": y, "width": width, "height": height, **state}
    shift = [outer + inner for outer, inner in zip(shift, padding(tree, address))]
    for child in children:
        yield from describe(tree, child, window, in_menu or role == "menu", to_press, shift)


def shown(to_press):
    """None if the tree changed while it was read; the caller asks again."""
    [[apps]] = ask([DESKTOP], CHILDREN)
    ours = [windows for windows, name in ask(apps or [], CHILDREN, NAME) if name == "session-list-popup"]
    windows = [window for of_one_app in ours for window in of_one_app or []]
    tree = read_tree(windows)
    if tree is None:
        return None
    return [node for window in windows for node in describe(tree, window, tree[window][1], False, to_press)]


bus = connect()
for line in sys.stdin:
    print(json.dumps(shown(line.strip())), flush=True)
