// A value that fits passes unchanged. Any other gives the nearer limit and raises the flag, which
// then stays until `clear` or reset.
module proof (input clock, rst, clear, input signed [`WIDTH-1:0] value);
  localparam signed [`WIDTH-1:0] HIGHEST = (`WIDTH'd1 << `BITS - 1) - 1, LOWEST = ~HIGHEST;
  wire signed [`BITS-1:0] at_once, pipelined;
  wire beyond, saturated, cleared;
  subject circuit (.clk(clock), .rst, .clear, .value, .at_once, .beyond, .pipelined, .saturated, .cleared);

  wire signed [`WIDTH-1:0] held = value > HIGHEST ? HIGHEST : value < LOWEST ? LOWEST : value;
  reg signed [`WIDTH-1:0] held_1 = 0, held_2 = 0;
  reg beyond_1 = 0, beyond_2 = 0, must_be_set = 0, must_be_clear = 1;
  always @(posedge clock) begin
    {held_2, held_1} <= {held_1, held};
    {beyond_2, beyond_1} <= {beyond_1, held != value};
    must_be_set <= !rst && (beyond_2 || saturated && !cleared);
    must_be_clear <= rst || !beyond_2 && (!saturated || cleared);
  end

  always @* begin
    assert (at_once == held && beyond == (held != value));
    assert (pipelined == held_2);
    if (must_be_set) assert (saturated);
    if (must_be_clear) assert (!saturated);

    cover (pipelined == LOWEST && beyond_2);
    cover (pipelined == HIGHEST && !beyond_2);
    cover (saturated && cleared && !beyond_2);
  end
endmodule
