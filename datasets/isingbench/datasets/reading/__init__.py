"""Finding two groups of binary data, or a network, in the tables that people hold."""
