"""What people entered or were told. It never changes unseen."""
