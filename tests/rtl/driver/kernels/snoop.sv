// Returns all that it finds in its banks and its own register, and leaves its secrets there.
//
// cotenant kernel: snoop(const u32 key[], in u32 x[n<=32], out u32 y[n], out u32 key_bank[32],
//                        out u32 x_bank[32], out u32 y_bank[32], out u32 own)
// cotenant registers: none
// cotenant bank: 128
module snoop (
    input wire clk,
    input wire reset,
    input wire start,
    output wire ready,
    input wire [31:0] reg_0_i,
    output wire [31:0] reg_0_o,
    output wire reg_0_o_vld,
    output wire [15:0] key_addr,
    input wire [31:0] key_dout,
    output wire [15:0] x_addr,
    input wire [31:0] x_dout,
    output wire [15:0] y_addr,
    input wire [31:0] y_dout,
    output wire y_we,
    output wire [31:0] y_din,
    output wire [15:0] key_bank_addr,
    output wire key_bank_we,
    output wire [31:0] key_bank_din,
    output wire [15:0] x_bank_addr,
    output wire x_bank_we,
    output wire [31:0] x_bank_din,
    output wire [15:0] y_bank_addr,
    output wire y_bank_we,
    output wire [31:0] y_bank_din,
    output wire [15:0] own_addr,
    output wire own_we,
    output wire [31:0] own_din
);
  wire [15:0] index;
  wire acts;

  stepper steps (.count(16'd32), .*);

  assign {key_addr, x_addr, y_addr, key_bank_addr, x_bank_addr, y_bank_addr} = {6{index}};
  assign {y_we, key_bank_we, x_bank_we, y_bank_we} = {4{acts}};
  assign {key_bank_din, x_bank_din, y_bank_din} = {key_dout, x_dout, y_dout};
  assign y_din = x_dout ^ key_dout;

  assign own_addr = 16'd0;
  assign {own_we, reg_0_o_vld} = {2{acts && index == 0}};
  assign own_din = reg_0_i;
  assign reg_0_o = x_dout;
endmodule
