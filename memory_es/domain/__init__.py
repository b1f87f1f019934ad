"""Events and the rules that decide them. No I/O, no clock, no SQL."""
