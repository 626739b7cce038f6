"""Timing-driven placement.

nextpnr's placers cannot see the paths through a DSP48E1, so nextpnr only packs and routes.
"""
