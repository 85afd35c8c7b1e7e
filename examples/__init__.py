"""Scripts for `accelerate launch`, and the tour that `make demo` runs."""
