"""Running attempts on the workers of a Dask cluster."""
