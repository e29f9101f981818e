"""The ways in which a graph can run. `runtime.engine` chooses among them."""
