// `differs` can rise only if a user could tell the mutant from the original.
module miter (
  input clock, aresetn, valid, last, ready, ask, ask_write,
  input [7:0] mutant,
  input [`IN_BITS-1:0] data,
  input [`ADDRESS_BITS-1:0] ask_address,
  input [31:0] ask_data,
  output differs
);
  // Whatever the inputs, this is a host that keeps the rules of the register bus.
  reg busy = 0, request = 0, write = 0;
  reg [`ADDRESS_BITS-1:0] address = 0;
  reg [31:0] write_data = 0;
  wire [1:0] done;
  always @(posedge clock) begin
    request <= aresetn && ask && !busy;
    busy <= aresetn && (busy ? !done[0] : ask);
    if (!busy) {write, address, write_data} <= {ask_write, ask_address, ask_data};
  end

  for (genvar side = 0; side < 2; side++) begin : copy
    wire takes, gives, ends, saturated;
    wire [`OUT_BITS-1:0] result;
    wire [31:0] read_data;
    wire [7:0] channel;
    subject core (
      .aclk(clock), .aresetn, .mutant(side ? mutant : 8'd0),
      .s_axis_tdata(data), .s_axis_tvalid(valid), .s_axis_tlast(last), .s_axis_tready(takes),
      .m_axis_tdata(result), .m_axis_tvalid(gives), .m_axis_tlast(ends), .m_axis_tready(ready),
`ifdef CHANNELS
      .m_axis_tid(channel),
`endif
      .reg_request(request), .reg_write(write), .reg_address(address), .reg_write_data(write_data),
      .reg_done(done[side]), .reg_read_data(read_data), .saturated
    );
    wire [`OUT_BITS+44:0] seen = {
      takes, gives, saturated, done[side],
      gives ? {result, ends, channel} : 1'b0,
      done[side] && !write ? read_data : 32'd0
    };
  end
  assign differs = copy[0].seen != copy[1].seen;
endmodule
