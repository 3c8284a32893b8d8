"""The main job: one monitor for each aircraft, which joins the steps below it and holds their state."""
