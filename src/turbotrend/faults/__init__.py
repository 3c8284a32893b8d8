"""The fault detector: all channels of all of an aircraft's engines at once, inside a flight and across flights.

It takes residuals in %, one for each signal. Signals go engine by engine, and within an engine channel by channel.
Shapes below are in E engines, C channels and S = E · C signals.
"""
