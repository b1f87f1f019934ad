"""What search keeps beside the log."""
