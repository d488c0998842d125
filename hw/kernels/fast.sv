// FAST-9 with 3×3 suppression on a tile, a pixel in each cycle. Each of the core's 4×4 cells keeps its
// two strongest corners.
//
// cotenant kernel: fast(const u8 threshold, in u8 tile[96][96], out u32 corners[32])
// cotenant registers: value(threshold)
// cotenant reset: high
module fast (
    input  wire  clk,
    input  wire  reset,
    input  wire  start,
    output logic ready,

    input wire [7:0] reg_0_i,

    output wire [11:0] tile_addr,
    input  wire [31:0] tile_dout,

    output logic        corners_we,
    output logic [ 4:0] corners_addr,
    output wire  [31:0] corners_din
);
  // Around the circle: a digit for each place, which is its column in the window.
  localparam logic [63:0] Columns = 64'h2100012345666543;

  // Each stage has the place of the newest pixel that went into it.
  wire read_valid;
  wire [7:0] pixel;
  wire [6:0] read_x, read_y;
  logic window_valid, scored_valid, peak_valid;
  logic [6:0] window_x, window_y, scored_x, scored_y, peak_x, peak_y;

  tile_reader reader (
      .valid(read_valid),
      .x(read_x),
      .y(read_y),
      .*
  );

  wire [7*7*8-1:0] pixels;
  tile_window #(7) pixel_window (
      .clk,
      .valid(read_valid),
      .x(read_x),
      .value(pixel),
      .window(pixels)
  );

  // By how much nine in a row are all brighter than the centre, or all darker.
  logic [7:0] strength, scored;
  always_comb begin
    logic [16*8-1:0] ring;
    logic [7:0] centre, darkest, brightest, next;
    centre = pixels[24*8+:8];
    for (int i = 0; i < 16; i++)
      ring[8*i+:8] = pixels[8*(7*Columns[4*i+:4]+32'(Columns[4*((i+4)%16)+:4]))+:8];
    strength = 0;
    for (int arc = 0; arc < 16; arc++) begin
      darkest   = 8'hff;
      brightest = 8'h00;
      for (int i = 0; i < 9; i++) begin
        next = ring[8*((arc+i)%16)+:8];
        if (next < darkest) darkest = next;
        if (next > brightest) brightest = next;
      end
      if (darkest > centre && darkest - centre > strength) strength = darkest - centre;
      if (brightest < centre && centre - brightest > strength) strength = centre - brightest;
    end
  end

  wire [3*3*8-1:0] strengths;
  tile_window #(3) strength_window (
      .clk,
      .valid(scored_valid),
      .x(scored_x),
      .value(scored),
      .window(strengths)
  );

  wire [7:0] own = strengths[4*8+:8];
  logic is_peak;
  always_comb begin
    is_peak = own > reg_0_i;
    for (int i = 0; i < 9; i++) if (i != 4 && strengths[8*i+:8] >= own) is_peak = 0;
  end

  // The two windows' centres lag by 3 and 1, and the core begins at 16.
  wire [6:0] core_x = peak_x - 7'd20;
  wire [6:0] core_y = peak_y - 7'd20;
  wire [3:0] own_cell = {core_y[5:4], core_x[5:4]};
  wire [23:0] corner = {own - 8'd1, 1'b0, core_y + 7'd16, 1'b0, core_x + 7'd16};

  logic [47:0] kept[16];  // a cell's two, the stronger lower
  logic [15:0] is_kept;
  wire  [47:0] before_it = is_kept[own_cell] ? kept[own_cell] : 48'd0;

  always_ff @(posedge clk) begin
    {window_valid, window_x, window_y} <= {read_valid, read_x, read_y};
    {scored_valid, scored_x, scored_y, scored} <= {window_valid, window_x, window_y, strength};
    {peak_valid, peak_x, peak_y} <= {scored_valid, scored_x, scored_y};

    if (peak_valid && is_peak && !core_x[6] && !core_y[6]) begin
      is_kept <= is_kept | 16'd1 << own_cell;
      if (corner > before_it[23:0]) kept[own_cell] <= {before_it[23:0], corner};
      else if (corner > before_it[47:24]) kept[own_cell] <= {corner, before_it[23:0]};
    end

    if (peak_valid && peak_x == 7'd95 && peak_y == 7'd95) corners_we <= 1;
    if (corners_we) begin
      corners_addr <= corners_addr + 5'd1;
      corners_we <= !(&corners_addr);
      ready <= &corners_addr;
    end
    if (start || reset) begin
      {window_valid, scored_valid, peak_valid, corners_we, corners_addr, is_kept} <= 25'd0;
      ready <= reset;
    end
  end

  wire [47:0] leaving = is_kept[corners_addr[4:1]] ? kept[corners_addr[4:1]] : 48'd0;
  assign corners_din = {8'd0, corners_addr[0] ? leaving[47:24] : leaving[23:0]};
endmodule
