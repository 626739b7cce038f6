"""The circuits around a core on a board: from the serial pins to its streams and bus."""
