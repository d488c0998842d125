// A cotenant kernel for an FPGA slot.
//
//   cotenant kernel test THIS_FILE --waveform twice.vcd
//   cotenant up --fpga sim
//   cotenant kernel add THIS_FILE
//   cotenant call twice --on fpga --in x=1,2,3 --out y=y.npy
//
// These comments declare it. x is dealt out to groups of up to 1024 elements, and y likewise. Each
// has a bank of 32-bit words, and register 0 has the number of elements in this group.
//
// cotenant kernel: twice(in i32 x[n<=1024], out i32 y[n])
// cotenant registers: count(x)
// cotenant reset: high
module twice (
    input  wire clk,
    input  wire reset,
    input  wire start,  // for one cycle, once a group's inputs are in their banks
    output wire ready,  // falls after start, and rises when the outputs are in theirs

    input wire [31:0] reg_0_i,

    output logic [15:0] x_addr,
    input  wire  [31:0] x_dout,  // the word that x_addr named a cycle ago

    output logic        y_we,
    output logic [15:0] y_addr,
    output wire  [31:0] y_din
);
  logic running;
  wire  reads = running && 32'(x_addr) < reg_0_i;

  always_ff @(posedge clk) begin
    running <= !reset && (start || reads);
    x_addr <= reads ? x_addr + 16'd1 : 16'd0;
    y_we <= !reset && reads;
    y_addr <= x_addr;
  end

  assign y_din = 2 * x_dout;
  assign ready = !running;
endmodule
