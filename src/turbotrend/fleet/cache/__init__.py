"""What is worked out from the record, and can be made again."""

UNREADABLE = "the store's analysis can't be read: `turbotrend fleet rebuild` makes it again"
