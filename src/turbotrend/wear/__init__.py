"""Wear: the slow state of an aircraft's engines, and the margin that it uses up.

Shifts are in %, as residuals are. Shapes are in E engines, C channels and S = E · C signals, engine by engine.
"""
