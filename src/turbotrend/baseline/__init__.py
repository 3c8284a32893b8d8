"""What an engine should read: blocks, regimes, sensor checks, and the learned baseline with its residuals."""
