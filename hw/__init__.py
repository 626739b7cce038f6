"""The circuits: Amaranth components, and their export to Verilog."""
