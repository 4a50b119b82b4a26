"""Read and write the files and frames that users have."""
