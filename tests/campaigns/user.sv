// All that a user can do to a core, and all that they can see of it.
module user (
  input clock, aresetn, valid, last, ready, ask, ask_write,
  input [7:0] mutant,
  input [`IN_BITS-1:0] data,
  input [`ADDRESS_BITS-1:0] ask_address,
  input [31:0] ask_data,
  output [`OUT_BITS+44:0] seen
);
  wire takes, gives, ends, saturated, done;
  wire [`OUT_BITS-1:0] result;
  wire [31:0] read_data;
  wire [7:0] channel;

  // Whatever the inputs, this is a host that keeps the rules of the register bus.
  reg busy = 0, request = 0, write = 0;
  reg [`ADDRESS_BITS-1:0] address = 0;
  reg [31:0] write_data = 0;
  always @(posedge clock) begin
    request <= aresetn && ask && !busy;
    busy <= aresetn && (busy ? !done : ask);
    if (!busy) {write, address, write_data} <= {ask_write, ask_address, ask_data};
  end

  subject core (
    .aclk(clock), .aresetn, .mutant,
    .s_axis_tdata(data), .s_axis_tvalid(valid), .s_axis_tlast(last), .s_axis_tready(takes),
    .m_axis_tdata(result), .m_axis_tvalid(gives), .m_axis_tlast(ends), .m_axis_tready(ready),
`ifdef CHANNELS
    .m_axis_tid(channel),
`endif
    .reg_request(request), .reg_write(write), .reg_address(address), .reg_write_data(write_data),
    .reg_done(done), .reg_read_data(read_data), .saturated
  );
  assign seen = {
    takes, gives, saturated, done,
    gives ? {result, ends, channel} : 1'b0,
    done && !write ? read_data : 32'd0
  };
endmodule
