"""The netlist, after all our rewriting, must do what its Verilog does."""

from collections import Counter

import pytest

from eigenlattice.flow import tools
from eigenlattice.flow.errors import ToolError
from eigenlattice.flow.fanout import COPY_OF
from eigenlattice.flow.netlist import FLIP_FLOPS, LUTS, is_net, setting
from eigenlattice.flow.synthesis import synthesize
from eigenlattice.flow.workarounds import check_safe
from eigenlattice.sim.simulators import netlist_sources

PORTS = "input clk, input [127:0] x, output [511:0] y"
BENCH = """
module bench;
  reg clk = 0;
  reg [127:0] x = 0;
  wire [511:0] wanted, got;
  source source(.clk(clk), .x(x), .y(wanted));
  top netlist(.clk(clk), .x(x), .y(got));
  integer clocks, wrong = 0;
  initial begin
    for (clocks = 0; clocks < 1500; clocks = clocks + 1) begin
      #1 x = {$random, $random, $random, $random};
      #1 clk = 1;
      #1 clk = 0;
      if (clocks > 4 && (wanted !== got || ^got === 1'bx)) wrong = wrong + 1;
    end
    $display("%0d clocks, %0d wrong", clocks, wrong);
  end
endmodule
"""


def checked(body, folder):
    """The netlist of a module, once it has matched the module on random inputs."""
    verilog = f"module top({PORTS});\n{body}\nendmodule\n"
    source = verilog.replace("module top", "module source")
    (folder / "all.v").write_text("\n".join([*netlist_sources(verilog, "top"), source, BENCH]))
    tools.require("iverilog").run("-s", "bench", "-o", "bench", "all.v", timeout=600, cwd=folder)
    assert "1500 clocks, 0 wrong" in tools.require("vvp").run("bench", timeout=600, cwd=folder)
    netlist = synthesize(verilog, "top")
    check_safe(netlist)
    return netlist


def memory(name, width, address_bits, read):
    half = 2 ** (address_bits - 1)
    # Few addresses are in use, so that reads meet writes.
    return f"""
      (* ram_style = "block" *) reg [{width - 1}:0] {name} [0:{2**address_bits - 1}];
      reg [{width - 1}:0] {name}_data = 0;
      wire [{address_bits - 1}:0] {name}_write = x[31:0] & x[63:32] & {half + 23};
      wire [{address_bits - 1}:0] {name}_read = x[95:64] & x[40:9] & {half + 23};
      initial for (i = 0; i < 24; i = i + 1) begin
        {name}[i] = i * 77777 >> 2;
        {name}[i + {half}] = ~i * 3331;
      end
      always @(posedge clk) begin
        if (x[100]) {name}[{name}_write] <= x[127 -: {width}];
        if (x[101] | x[102]) {name}_data <= {read.replace("@", name)};
      end"""


def test_memories_are_narrow_block_rams_that_work(tmp_path):
    old, same = "@[@_read]", "@[@_write]"
    new = "x[100] && @_read == @_write ? x[127:119] : @[@_read]"
    shapes = [(1, 14, old), (2, 13, same), (4, 12, old), (9, 11, new), (18, 10, old), (36, 9, old)]
    shapes.append((18, 12, old))
    body = "integer i;" + "".join(memory(f"m{n}", *shape) for n, shape in enumerate(shapes))
    body += "\nassign y = {" + ", ".join(f"m{n}_data" for n in range(len(shapes))) + "};"
    rams = checked(body, tmp_path).of_type("RAMB18E1").values()
    assert len(rams) == 11
    assert {setting(ram, "WRITE_WIDTH_A") for ram in rams} >= {1, 2, 4, 9, 18}


def test_a_block_ram_takes_the_plain_register_behind_it(tmp_path):
    body = "integer i;" + "".join(memory(f"m{n}", 18, 10, "@[@_read]") for n in range(4))
    body += """
      reg [17:0] plain = 0, enabled = 0, cleared = 0, shared = 0;
      always @(posedge clk) begin
        plain <= m0_data;
        if (x[7]) enabled <= m1_data;
        cleared <= x[8] ? 0 : m2_data;
        shared <= m3_data;
      end
      assign y = {plain, enabled, cleared, shared, m3_data[3]};"""
    rams = checked(body, tmp_path).of_type("RAMB18E1").values()
    assert sum(setting(ram, "DOA_REG") + setting(ram, "DOB_REG") for ram in rams) == 2
    for ram in rams:
        assert {setting(ram, f"WRITE_MODE_{side}") for side in "AB"} == {
            "READ_FIRST",
            "WRITE_FIRST",
        }


def test_delay_lines_without_a_reset_become_shift_registers(tmp_path):
    netlist = checked(
        """
        reg [3:0] short = 0;
        reg [17:0] full = 0;
        reg [18:0] longer = 0;
        reg [69:0] longest = 0;
        reg [11:0] tapped = 0, enabled = 0, cleared = 0, preset = -1;
        (* keep *) reg [11:0] kept = 0;
        always @(posedge clk) begin
          {short, full, longer} <= {short[2:0], x[0], full[16:0], x[1], longer[17:0], x[2]};
          {longest, tapped, kept} <= {longest[68:0], x[3], tapped[10:0], x[4], kept[10:0], x[5]};
          if (x[6]) enabled <= {enabled, x[7]};
          cleared <= &x[11:8] ? 0 : {cleared, x[12]};
          preset <= {preset, x[13]};
        end
        assign y = {short[3], full[17], longer[18], longest[69], tapped[11], tapped[5], kept[11],
                    enabled[11], cleared[11], preset[11]};
        """,
        tmp_path,
    )
    counts = netlist.counts()
    assert counts["SRLC32E"] == 9
    assert counts["FDRE"] + counts.get("FDSE", 0) == 2 + 2 + 2 + 4 + 3 + 2 + 3 * 12


def test_small_memories_that_start_as_zeros_become_lut_ram(tmp_path):
    netlist = checked(
        """
        (* logic_block *) reg [11:0] shallow [0:19];
        (* logic_block *) reg [5:0] deep [0:63];
        (* logic_block *) reg [5:0] filled [0:7];
        reg [5:0] word = 0;
        integer i;
        initial for (i = 0; i < 64; i = i + 1) {shallow[i % 20], deep[i], filled[i % 8]} = i % 8;
        always @(posedge clk) begin
          if (x[0]) shallow[x[4:1] + 5'd3] <= x[31:20];
          if (x[5]) {deep[x[37:32]], filled[x[8:6]]} <= x[51:40];
          if (x[9]) word <= deep[x[57:52]];
        end
        assign y = {shallow[x[63:60] + 5'd1], word, filled[x[66:64]]};
        """,
        tmp_path,
    )
    counts = netlist.counts()
    assert (counts["RAM32M"], counts["RAM64M"], counts["FDRE"] + counts.get("FDSE", 0)) == (
        2,
        2,
        54,
    )


def test_dsps_take_their_registers_and_cascades(tmp_path):
    netlist = checked(
        """
        wire signed [15:0] a = x[15:0], b = x[31:16], c = x[47:32], d = x[63:48];
        reg signed [15:0] held = 0;
        reg signed [17:0] late = 0;
        (* keep *) reg signed [15:0] kept = 0;
        reg signed [33:0] m1 = 0, m2 = 0, m3 = 0, m4 = 0, m5 = 0, m6 = 0;
        reg signed [35:0] rounded = 0, chained = 0, total = 0;
        reg signed [19:0] wrapped = 0;
        reg signed [35:0] unwrapped = 0;
        reg signed [40:0] wide = 0;
        reg reload = 0;
        wire signed [34:0] narrow = m6 + $signed(x[127:96]);
        always @(posedge clk) begin
          held <= x[79:64];
          late <= {x[95:80], 2'b0};
          kept <= x[111:96];
          reload <= &x[127:125];
          m1 <= a * b;
          m2 <= late * c;
          m3 <= a * d;
          m4 <= b * c;
          m5 <= b * d;
          m6 <= c * d;
          rounded <= m1 + $signed({held, 8'h80});
          chained <= m2 + rounded;
          total <= (reload ? 36'sd0 + kept : total) + m3;
          wrapped <= m4 + a;
          unwrapped <= m5 + wrapped;
          wide <= narrow;
        end
        assign y = {chained, total, unwrapped, wide};
        """,
        tmp_path,
    )
    dsps = netlist.of_type("DSP48E1").values()
    assert len(dsps) == 6
    names = netlist.net_names()
    in_fabric = {
        names[ff["connections"]["Q"][0]].split("[")[0] for ff in netlist.of_type("FDRE").values()
    }
    assert "kept" in in_fabric
    assert not in_fabric & {"held", "late", "reload"}
    assert sum(setting(dsp, "OPMODEREG") for dsp in dsps) == 1
    assert sum(is_net(dsp["connections"]["PCIN"][0]) for dsp in dsps) == 1


def test_a_constant_that_is_loaded_behind_a_product_is_kept(tmp_path):
    body = """
      wire signed [15:0] a = x[15:0], b = x[31:16], c = x[47:32], d = x[63:48];
      reg signed [39:0] sum = 0, high = 0, cleared = 0;
      reg signed [31:0] product = 0;
      always @(posedge clk) begin
        sum <= x[100] ? 40'sd123456789 : sum + a * b;
        if (x[101]) high <= 40'sh1000000000; else if (x[102]) high <= high + a * c;
        product <= x[103] ? 32'sd5 : c * d;
        cleared <= x[104] ? 40'sd0 : cleared + b * d;
      end
      assign y = {sum, high, product, cleared};"""
    dsps = checked(body, tmp_path).of_type("DSP48E1").values()
    assert sum(any(map(is_net, dsp["connections"].get("RSTP", ()))) for dsp in dsps) == 1


def test_busy_cells_are_copied(tmp_path):
    netlist = checked(
        """
        reg choice = 1, enable = 0;
        reg [99:0] chosen = 0;
        reg [31:0] sum = 0;
        reg [5:0] count = 0;
        always @(posedge clk) begin
          choice <= choice ^ x[0];
          enable <= x[1];
          if (enable) chosen <= choice ? x[127:28] : x[99:0];
          sum <= x[31:0] + x[63:32];
          count <= count + 1;
        end
        assign y = {chosen, sum, count, x[7:0] ^ x[39:32]};
        """,
        tmp_path,
    )
    assert sum(COPY_OF in cell["attributes"] for cell in netlist.cells.values()) == 6
    assert netlist.counts()["CARRY4"] == 8
    loads = netlist.loads()
    for carry in netlist.of_type("CARRY4").values():
        assert [len(loads[bit]) for bit in carry["connections"]["S"]] == [1] * 4


def test_a_pipeline_that_ends_in_many_loads_becomes_a_tree(tmp_path):
    body = """
      reg [5:0] line = 0;
      reg [383:0] gated = 0;
      always @(posedge clk) begin
        line <= {line, x[0]};
        gated <= {3{x}} ^ {gated, 1'b0} ^ {384{line[5]}};
      end
      assign y = gated;"""
    netlist = checked(body, tmp_path)
    families = Counter(cell["attributes"].get(COPY_OF) for cell in netlist.cells.values())
    del families[None]
    assert sorted(families.values()) == [2, 14]


def test_the_first_flip_flop_behind_a_pad_is_never_copied():
    verilog = """module top(input clk, button, x, output y);
      reg first = 0, second = 0;
      reg [299:0] line = 0;
      always @(posedge clk) begin
        {second, first} <= {first, ~button};
        line <= {line, x} ^ {300{second}};
      end
      assign y = line[299];
    endmodule"""
    netlist = synthesize(verilog, "top", pads=True)
    names = netlist.net_names()
    held = (names[cell["connections"]["Q"][0]] for cell in netlist.of_type("FDRE").values())
    counts = Counter(name.split("$")[0] for name in held)
    assert (counts["first"], counts["second"]) == (1, 11)


def test_no_logic_is_left_before_a_reset_pin_where_the_data_can_take_it(tmp_path):
    netlist = checked(
        """
        reg runs = 0, stays = 1;
        reg [7:0] gated = 0, held = 0, cleared = 0, preset = -1, enabled = 0;
        reg [15:0] count = 0;
        always @(posedge clk) begin
          runs <= x[0] ^ x[1];
          stays <= x[2] & x[3] ? 1'b1 : x[4];
          gated <= runs ? x[15:8] : 0;
          if (!stays) held <= -1; else if (x[5]) held <= x[23:16];
          cleared <= x[6] & ~x[7] ? 0 : x[31:24] ^ x[39:32];
          preset <= x[40] | x[41] ? -1 : x[55:48];
          if (&x[43:42]) enabled <= 0; else if (x[44]) enabled <= x[63:56];
          count <= &x[47:45] ? 0 : count + x[79:64];
        end
        assign y = {gated, held, cleared, preset, enabled, count};
        """,
        tmp_path,
    )
    names = netlist.net_names()
    logic = {cell["connections"]["O"][0] for cell in netlist.of_type(*LUTS, "INV").values()}
    wires = (cell["connections"] for cell in netlist.of_type(*FLIP_FLOPS).values())
    slow = [names[pins["Q"][0]] for pins in wires if pins.get("R", pins.get("S"))[0] in logic]
    assert {name.split("[")[0] for name in slow} == {"enabled", "count"}


def test_a_signal_that_yosys_leaves_undriven_is_refused():
    verilog = f"""module top({PORTS});
      reg [31:0] product = 0;
      reg [33:0] result = 0;
      wire [32:0] sum = product + x[63:32];
      always @(posedge clk) product <= x[15:0] * x[31:16];
      always @(posedge clk) result <= {{sum, sum[3]}};
      assign y = result;
    endmodule"""
    with pytest.raises(ToolError, match="without a driver"):
        synthesize(verilog, "top")


def test_bad_verilog_gives_one_line():
    with pytest.raises(ToolError, match=r"^yosys failed: .*syntax error[^\n]*$"):
        synthesize("module top(; endmodule", "top")
