// Moves blocks of transfers between files and a core, so that cocotb sleeps through them.
// A record is whole 32-bit words: tdata, then {tid, tlast}.
`timescale 1ns / 1ps
module eigenlattice_harness;
  localparam IN_PADDED = (`IN_BITS + 31) / 32 * 32;
  localparam OUT_PADDED = (`OUT_BITS + 31) / 32 * 32;

  reg aclk = 0, aresetn = 0;
  reg [IN_PADDED+31:0] offered, next;
  initial offered <= 0;  // an event at time 0, for a netlist's DSP models
  reg s_axis_tvalid = 0;
  wire s_axis_tready, m_axis_tvalid, m_axis_tlast;
  wire [`OUT_BITS-1:0] m_axis_tdata;
  wire [30:0] m_axis_tid;
  reg reg_request = 0, reg_write = 0;
  reg [`ADDRESS_BITS-1:0] reg_address = 0;
  reg [31:0] reg_write_data = 0;
  wire reg_done;
  wire [31:0] reg_read_data;

  `CORE core (
    .aclk, .aresetn,
    .s_axis_tdata(offered[`IN_BITS-1:0]), .s_axis_tlast(offered[IN_PADDED]),
    .s_axis_tvalid, .s_axis_tready,
    .m_axis_tdata, .m_axis_tlast, .m_axis_tvalid, .m_axis_tready(1'b1),
`ifdef ID_BITS
    .m_axis_tid(m_axis_tid[`ID_BITS-1:0]),
`endif
    .reg_request, .reg_write, .reg_address, .reg_write_data, .reg_done, .reg_read_data,
    .saturated()
  );
`ifdef ID_BITS
  assign m_axis_tid[30:`ID_BITS] = 0;
`else
  assign m_axis_tid = 0;
`endif

  // cocotb sets `rows` and raises `running`, which falls when the last output is in its file.
  reg running = 0, surplus = 0;
  reg [31:0] rows = 0, to_send = 0, to_receive = 0;
  reg [OUT_PADDED-1:0] received;
  integer source, sink, status;

  always @(posedge running) begin
    source = $fopen("request", "rb");
    sink = $fopen("reply", "wb");
    to_send = rows;
    to_receive = rows;
  end

  always begin
    #5 aclk = 1;
    #5 aclk = 0;
  end

  always @(posedge aclk) begin
    if (!s_axis_tvalid || s_axis_tready) begin
      s_axis_tvalid <= to_send != 0;
      if (to_send != 0) begin
        status = $fread(next, source);
        offered <= next;
        to_send = to_send - 1;
      end
    end
    if (m_axis_tvalid !== 0) begin
      if (to_receive == 0) surplus <= 1;
      else begin
        received = m_axis_tdata;
        $fwrite(sink, "%z", {m_axis_tid, m_axis_tlast & m_axis_tvalid, received});
        to_receive = to_receive - 1;
        if (to_receive == 0) begin
          $fclose(source);
          $fclose(sink);
          running <= 0;
        end
      end
    end
  end

`ifdef WAVE_CLOCKS
  initial begin
    $dumpfile("waves.vcd");
    $dumpvars(1, core);
    #(10 * `WAVE_CLOCKS) $dumpoff;
  end
`endif
endmodule
