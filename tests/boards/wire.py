"""A cable between the host and a simulated board, which can damage what it carries."""

import os
import select
import threading
import tty

TO_BOARD, TO_HOST = "to board", "to host"


class Wire:
    """Give the host `port`. `damage(direction, data)` returns what arrives in place of `data`."""

    def __init__(self, board_port):
        self.damage = lambda direction, data: data
        self.carried = {TO_BOARD: 0, TO_HOST: 0}
        self._near, self._host = os.openpty()
        tty.setraw(self._host)
        self.port = os.ttyname(self._host)
        self._far = os.open(board_port, os.O_RDWR | os.O_NOCTTY)
        self._plugged = True
        self._thread = threading.Thread(target=self._carry)
        self._thread.start()

    def damage_byte(self, direction, offset, change):
        """Replace the byte that is `offset` bytes from now with `change(byte)`, a list of bytes."""
        position = self.carried[direction] + offset

        def damage(way, data):
            at = position - self.carried[way]
            if way != direction or not 0 <= at < len(data):
                return data
            return data[:at] + bytes(change(data[at])) + data[at + 1 :]

        self.damage = damage

    def move_to(self, board_port):
        other = os.open(board_port, os.O_RDWR | os.O_NOCTTY)
        os.dup2(other, self._far)
        os.close(other)

    def unplug(self):
        self._plugged = False

    def _carry(self):
        routes = {self._near: (TO_BOARD, self._far), self._far: (TO_HOST, self._near)}
        while self._plugged:
            for source in select.select(routes, [], [], 0.02)[0]:
                direction, sink = routes[source]
                data = os.read(source, 4096)
                arriving = self.damage(direction, data)
                self.carried[direction] += len(data)
                os.write(sink, arriving)
        for descriptor in (self._near, self._host, self._far):
            os.close(descriptor)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.unplug()
        self._thread.join()
