"""Outside programs: synthesis, place and route, timing and the bitstream."""
