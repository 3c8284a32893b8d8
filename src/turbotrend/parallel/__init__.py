"""Spreading an analysis by aircraft, over the local cores or a Dask cluster."""
