"""Answers each line on stdin with one line of JSON: what the window shows, as a screen reader is told it."""
import json
import sys

import gi

gi.require_version("Atspi", "2.0")
from gi.repository import Atspi, GLib

WINDOW = Atspi.CoordType.WINDOW


def children(node):
    found = (node.get_child_at_index(index) for index in range(node.get_child_count()))
    return [child for child in found if child]


def describe(node, window, control):
    """Yields the node and all inside it. `control` is the button that it is part of, if any."""
    box = node.get_extents(WINDOW)
    if box.width <= 0 or box.height <= 0:
        return
    role = node.get_role_name()
    states = node.get_state_set()
    yield {
        "name": node.get_name(),
        "role": role,
        "window": window,
        "inControl": control,
        "enabled": states.contains(Atspi.StateType.SENSITIVE),
        "focused": states.contains(Atspi.StateType.FOCUSED),
        "x": box.x,
        "y": box.y,
        "width": box.width,
        "height": box.height,
    }
    for child in children(node):
        yield from describe(child, window, control or role == "push button")


def shown():
    for app in children(Atspi.get_desktop(0)):
        app.set_cache_mask(Atspi.Cache.NONE)
        if app.get_name() == "session-list-popup":
            for window in children(app):
                yield from describe(window, window.get_name(), False)


for _ in sys.stdin:
    while GLib.MainContext.default().iteration(False):
        pass
    try:
        nodes = list(shown())
    except GLib.Error:
        # A widget went away while it was being read; the caller asks again.
        nodes = None
    print(json.dumps(nodes), flush=True)
