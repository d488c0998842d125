// Turns a stream of 8-bit pixels into their 3×3 neighbourhoods, at a beat in each cycle.
//
// A beat has four pixels, the leftmost lowest, and images follow one another row by row. For each
// beat it gives six pixels from each of three rows. Beyond an edge, the nearest pixel repeats.
// The output lags by a row, and the last row comes out with no more input.
module window3x3 #(
    parameter int WIDTH  = 128,  // a multiple of 4, from 8
    parameter int HEIGHT = 128
) (
    input wire clk,
    input wire reset,  // also abandons an image

    input  wire [31:0] s_data,
    input  wire        s_valid,
    output wire        s_ready,

    output logic [47:0] above,
    output logic [47:0] level,
    output logic [47:0] below,
    output logic        m_valid,
    input  wire         m_ready,
    output logic        m_last    // of the image
);
  localparam int Beats = WIDTH / 4;
  localparam int ColumnBits = $clog2(Beats);
  localparam int RowBits = $clog2(HEIGHT + 1);

  // Of the incoming beat. Row HEIGHT takes no input, and pushes the last row out.
  logic [ColumnBits-1:0] column;
  logic [RowBits-1:0] row;
  logic [31:0] one_row_back[Beats];
  logic [31:0] two_rows_back[Beats];

  wire advances = m_ready || !m_valid;
  wire flushes = row == RowBits'(HEIGHT);
  wire ends_row = column == ColumnBits'(Beats - 1);
  wire steps = advances && (s_valid || flushes);
  assign s_ready = advances && !flushes;

  // A beat of three rows waits in `held` until its right neighbour is in `next`.
  logic [31:0] next_above, next_level, next_below;
  logic next_valid, next_begins_row, next_ends_row, next_ends_image;
  logic [39:0] held_above, held_level, held_below;  // with the pixel to the left
  logic held_valid, held_ends_row, held_ends_image;

  wire emits = held_valid && (held_ends_row || next_valid);

  always_ff @(posedge clk) begin
    if (steps) begin
      one_row_back[column] <= s_data;
      two_rows_back[column] <= one_row_back[column];
      next_above <= row == 1 ? one_row_back[column] : two_rows_back[column];
      next_level <= one_row_back[column];
      next_below <= flushes ? one_row_back[column] : s_data;
      next_begins_row <= column == 0;
      next_ends_row <= ends_row;
      next_ends_image <= ends_row && flushes;
      column <= ends_row ? '0 : column + 1'b1;
      if (ends_row) row <= flushes ? '0 : row + 1'b1;
    end

    if (advances) begin
      next_valid <= steps && row != 0;
      held_valid <= next_valid || (held_valid && !emits);
      m_valid <= emits;
      if (next_valid) begin
        held_above <= {next_above, next_begins_row ? next_above[7:0] : held_above[39:32]};
        held_level <= {next_level, next_begins_row ? next_level[7:0] : held_level[39:32]};
        held_below <= {next_below, next_begins_row ? next_below[7:0] : held_below[39:32]};
        held_ends_row <= next_ends_row;
        held_ends_image <= next_ends_image;
      end
      if (emits) begin
        above  <= {held_ends_row ? held_above[39:32] : next_above[7:0], held_above};
        level  <= {held_ends_row ? held_level[39:32] : next_level[7:0], held_level};
        below  <= {held_ends_row ? held_below[39:32] : next_below[7:0], held_below};
        m_last <= held_ends_image;
      end
    end

    if (reset) begin
      {next_valid, held_valid, m_valid} <= 3'd0;
      column <= '0;
      row <= '0;
    end
  end
endmodule
