"""One module for each group of commands. Importing it adds them."""
