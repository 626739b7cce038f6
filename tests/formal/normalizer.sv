// The normalizer brings every vector inside (-2, 2), by one common shift that is no larger than it
// has to be: each output is its input shifted by it, towards zero.
module proof (input clock, input [`COUNT*`WIDTH-1:0] values);
  localparam COUNT = `COUNT, WIDTH = `WIDTH, FRACTION = `FRACTION, LATENCY = `LATENCY;
  wire [COUNT*(FRACTION+2)-1:0] normalized;
  subject normalizer (.clk(clock), .rst(1'b0), .values, .normalized);

  reg [LATENCY*COUNT*WIDTH-1:0] history = 0;
  always @(posedge clock) history <= {history, values};
  wire [COUNT*WIDTH-1:0] entered = history >> (LATENCY - 1) * COUNT * WIDTH;

  reg [WIDTH-1:0] all_magnitudes, magnitude;
  reg signed [WIDTH:0] value, result;
  reg [6:0] shift;
  integer lane, position;
  always @* begin
    all_magnitudes = 0;
    for (lane = 0; lane < COUNT; lane = lane + 1) begin
      value = $signed(entered[lane*WIDTH+:WIDTH]);
      all_magnitudes = all_magnitudes | (value < 0 ? -value : value);
    end
    shift = 0;
    for (position = FRACTION; position < WIDTH; position = position + 1)
      if (all_magnitudes[position]) shift = position - FRACTION;
    for (lane = 0; lane < COUNT; lane = lane + 1) begin
      value = $signed(entered[lane*WIDTH+:WIDTH]);
      result = $signed(normalized[lane*(FRACTION+2)+:FRACTION+2]);
      magnitude = result < 0 ? -result : result;
      assert (magnitude >> FRACTION < 2);
      assert (result == (value < 0 ? -(-value >>> shift) : value >>> shift));
    end
    cover (shift == WIDTH - 1 - FRACTION && result < 0);
    cover (shift == 0 && magnitude[FRACTION]);
  end
endmodule
