"""What coders receive: an offline page or a workbook, blind even in its source."""
