// One bank of a slot's memory, with a port for the shell and one for the kernel. Both read with a
// cycle of latency. A reset leaves the contents alone.
module cotenant_bank #(
    parameter int FIRST = 0,  // the address of its first word in the slot's memory
    parameter int WORDS = 1024
) (
    input wire clk,

    input  wire        host_en,
    input  wire        host_we,
    input  wire [15:0] host_addr,
    input  wire [31:0] host_wdata,
    output wire [31:0] host_rdata,  // 0 unless this bank was addressed

    // Beyond the bank, a write is dropped and a read leaves `dout` as it was.
    input  wire         en,
    input  wire         we,
    input  wire  [15:0] addr,
    input  wire  [31:0] din,
    output logic [31:0] dout
);
  localparam int Bits = WORDS > 1 ? $clog2(WORDS) : 1;

  logic [31:0] words[2**Bits];
  logic [31:0] host_word;
  logic addressed;

  wire [15:0] offset = host_addr - 16'(FIRST);
  wire hit = host_en && offset < 16'(WORDS);

  always @(posedge clk) begin
    addressed <= hit;
    if (hit) begin
      if (host_we) words[offset[Bits-1:0]] <= host_wdata;
      else host_word <= words[offset[Bits-1:0]];
    end
  end

  always @(posedge clk) begin
    if (en && addr < 16'(WORDS)) begin
      if (we) words[addr[Bits-1:0]] <= din;
      dout <= words[addr[Bits-1:0]];
    end
  end

  assign host_rdata = addressed ? host_word : 32'd0;

`ifdef COTENANT_SIMULATION
  // Shows the harness where the words are, to fill them and to upset them.
  initial $c("cotenant_note_bank(", FIRST, ", ", WORDS, ", &", words[0], ");");
`endif
endmodule
