// Compiled after an HLS kernel's top file, in the same unit, and so among its macros.
extern "C" void cotenant_a3_enter(a3data_t** cotenant_a3_places, a3data_t cotenant_a3_values) {
  cotenant_a3_spread(cotenant_a3_body, cotenant_a3_places, cotenant_a3_values);
}
