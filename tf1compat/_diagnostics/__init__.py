"""What the layer tells its users: errors, reasons, log lines and the report."""
