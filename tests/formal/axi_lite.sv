// The AXI4-Lite block answers each access once and in time, holds its responses, and a register
// reads back what was last written, for any manager that keeps the rules.
module proof (
  input clock, aresetn,
  input s_axi_awvalid, s_axi_wvalid, s_axi_bready, s_axi_arvalid, s_axi_rready,
  input [`ADDRESS_BITS-1:0] s_axi_awaddr, s_axi_araddr,
  input [31:0] s_axi_wdata,
  input [3:0] s_axi_wstrb
);
  wire s_axi_awready, s_axi_wready, s_axi_bvalid, s_axi_arready, s_axi_rvalid;
  wire [1:0] s_axi_bresp, s_axi_rresp;
  wire [31:0] s_axi_rdata;
  subject core (
    .aclk(clock), .aresetn,
    .s_axi_awaddr, .s_axi_awvalid, .s_axi_awready, .s_axi_wdata, .s_axi_wstrb, .s_axi_wvalid,
    .s_axi_wready, .s_axi_bresp, .s_axi_bvalid, .s_axi_bready, .s_axi_araddr, .s_axi_arvalid,
    .s_axi_arready, .s_axi_rdata, .s_axi_rresp, .s_axi_rvalid, .s_axi_rready,
    .s_axis_tdata(0), .s_axis_tvalid(1'b0), .s_axis_tlast(1'b0), .m_axis_tready(1'b0)
  );

  wire [4:0] valid = {s_axi_awvalid, s_axi_wvalid, s_axi_arvalid, s_axi_bvalid, s_axi_rvalid};
  wire [4:0] ready = {s_axi_awready, s_axi_wready, s_axi_arready, s_axi_bready, s_axi_rready};
  wire aw, w, ar, b, r;
  assign {aw, w, ar, b, r} = valid & ready;

  reg aw_waits = 0, w_waits = 0, ar_waits = 0, b_waits = 0, r_waits = 0;
  reg [`ADDRESS_BITS-1:0] awaddr = 0, araddr = 0;
  reg [35:0] strobed_data = 0;
  reg [33:0] read_response = 0;
  reg [1:0] write_response = 0;
  reg write_owed = 0, read_owed = 0, partial = 0, reading_gain = 0;
  reg [7:0] gain = `GAIN_INITIAL;
  reg [4:0] write_wait = 0, read_wait = 0;
  wire answering = s_axi_bvalid || s_axi_rvalid;

  always @(posedge clock) begin
    {aw_waits, w_waits, ar_waits, b_waits, r_waits} <= valid & ~ready;
    {awaddr, araddr, strobed_data} <= {s_axi_awaddr, s_axi_araddr, s_axi_wstrb, s_axi_wdata};
    {read_response, write_response} <= {s_axi_rresp, s_axi_rdata, s_axi_bresp};
    write_owed <= aw || write_owed && !b;
    read_owed <= ar || read_owed && !r;
    // Clocks in which the manager itself holds a response back do not count.
    write_wait <= s_axi_awvalid && s_axi_wvalid && !aw ? write_wait + !answering : 0;
    read_wait <= s_axi_arvalid && !ar ? read_wait + !answering : 0;
    if (w) partial <= !(&s_axi_wstrb);
    if (w && &s_axi_wstrb && s_axi_awaddr >> 2 == `GAIN_ADDRESS) gain <= s_axi_wdata;
    if (ar) reading_gain <= s_axi_araddr >> 2 == `GAIN_ADDRESS;
    if (!aresetn) begin
      {aw_waits, w_waits, ar_waits, b_waits, r_waits} <= 0;
      {write_owed, read_owed, write_wait, read_wait} <= 0;
      gain <= `GAIN_INITIAL;
    end
  end

  always @* begin
    if (aw_waits) assume (s_axi_awvalid && s_axi_awaddr == awaddr);
    if (w_waits) assume (s_axi_wvalid && {s_axi_wstrb, s_axi_wdata} == strobed_data);
    if (ar_waits) assume (s_axi_arvalid && s_axi_araddr == araddr);

    if (b_waits) assert (s_axi_bvalid && s_axi_bresp == write_response);
    if (r_waits) assert (s_axi_rvalid && {s_axi_rresp, s_axi_rdata} == read_response);
    assert (aw == w);
    assert (s_axi_bvalid == write_owed && s_axi_rvalid == read_owed);
    assert (!(aw && write_owed) && !(ar && read_owed));
    assert (write_wait < 24 && read_wait < 24);
    if (s_axi_bvalid) assert (s_axi_bresp == (partial ? 2'b10 : 2'b00));
    if (s_axi_rvalid) assert (s_axi_rresp == 0);
    if (s_axi_rvalid && reading_gain) assert (s_axi_rdata == {{24{gain[7]}}, gain});

    cover (b && b_waits && partial);
    cover (r && r_waits && reading_gain && gain == 8'ha5);
  end
endmodule
