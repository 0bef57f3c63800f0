/* In place of the file that PicoSAT's configure script completes. */
const char *picosat_version(void) { return ""; }
const char *picosat_config(void) { return ""; }
