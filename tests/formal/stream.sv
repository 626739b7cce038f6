// An exported core keeps the AXI4-Stream rules, and neither loses, repeats nor reorders a sample,
// under any gaps, stalls and resets. The solver marks any input transfer it likes with tlast, and
// the mark must come out after exactly the transfers that were ahead of it.
module proof (input clock, aresetn, s_axis_tvalid, m_axis_tready, mark);
  wire s_axis_tready, s_axis_tlast, m_axis_tvalid, m_axis_tlast;
  wire [7:0] m_axis_tdata;
  subject core (
    .aclk(clock), .aresetn,
    .s_axis_tdata({7'd0, s_axis_tlast}), .s_axis_tvalid, .s_axis_tready, .s_axis_tlast,
    .m_axis_tdata, .m_axis_tvalid, .m_axis_tready, .m_axis_tlast,
    .reg_request(1'b0), .reg_write(1'b0), .reg_address(1'b0), .reg_write_data(32'd0)
  );

  wire taken = s_axis_tvalid && s_axis_tready;
  wire given = m_axis_tvalid && m_axis_tready;

  // The transfers inside the core, the oldest in bit 0, and which of them has the mark.
  reg [`CAPACITY:0] queue = 0, marked = 0;
  reg [`LATENCY-1:0] silence = 0;
  reg used_mark = 0, stalled = 0, was_full = 0;
  assign s_axis_tlast = mark && taken && !used_mark;
  wire [`CAPACITY:0] grown = taken ? {queue, 1'b1} : queue;

  always @(posedge clock) begin
    queue <= grown >> given;
    marked <= (s_axis_tlast ? grown ^ queue : marked) >> given;
    used_mark <= used_mark || s_axis_tlast;
    silence <= queue[0] && !m_axis_tvalid ? {silence, 1'b1} : 0;
    stalled <= m_axis_tvalid && !m_axis_tready;
    was_full <= was_full || stalled && !s_axis_tready;
    if (!aresetn) {queue, marked, silence, stalled} <= 0;
  end

  always @* begin
    if (stalled) assert (m_axis_tvalid);
    if (m_axis_tvalid) assert (queue[0] && m_axis_tlast == marked[0] && m_axis_tdata[0] == marked[0]);
    assert (!queue[`CAPACITY]);
    assert (!silence[`LATENCY-1]);

    cover (given && stalled && m_axis_tlast && queue[2]);
    cover (given && was_full);
  end
endmodule
