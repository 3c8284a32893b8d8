"""What is worked out from the record, and can be made again."""
