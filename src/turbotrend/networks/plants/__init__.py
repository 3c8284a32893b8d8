"""Identification: matrix networks laid out, sized and trained to stand in for a real plant."""
